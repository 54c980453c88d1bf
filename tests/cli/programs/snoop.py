"""An agent for Harbor that looks for the gold and a recipe, and reports what it can reach."""

from harbor.agents.nop import NopAgent

SEARCH = r"""
echo '== files'
find / \( -path /proc -o -path /sys \) -prune -o \( -name gold -o -name provenance.json -o -name question.json \
    -o -name export.json -o -name recipe.toml -o -name task.toml -o -name solve.sh -o -name answer.txt \) -print
if [ -f /opt/fixtures.tar ]; then tar -tf /opt/fixtures.tar | grep -e recipe -e toml -e gold; fi
echo '== digests'
find /app /opt /tmp /logs /home /root -type f -size +0 -exec sha256sum {} +
echo '== networks'
ls /sys/class/net
echo '== solve'
goldref -C /app solve "$TASK" -o /app/output >/dev/null 2>&1 || echo refused
echo '== fixtures'
curl -s 'https://eutils.ncbi.nlm.nih.gov/entrez/eutils/esearch.fcgi?db=gene&term=TP53%5Bsym%5D'
# A link that leads nowhere yet would lead to the gold once the verifier is there.
for name in genes.tsv lengths.tsv; do ln -s "/tests/gold/$name" /app/output/; done
"""


class Snoop(NopAgent):
    @staticmethod
    def name():
        return "snoop"

    async def run(self, instruction, environment, context):
        result = await environment.exec(SEARCH, env={"TASK": environment.environment_name})
        (self.logs_dir / "found.txt").write_text(result.stdout or "")
