"""Prints what Harbor makes of a task folder and of a trial's reward files."""

import json
import sys
from pathlib import Path

from harbor.models.task.task import Task
from harbor.models.trial.paths import TrialPaths
from harbor.verifier.verifier import Verifier

task = Task(sys.argv[1])
policy = task.config.environment.resolve_baseline()
verifier = Verifier(task, TrialPaths(Path(sys.argv[2])), environment=None)
seen = {
    "network": policy.network_mode.value,
    "hosts": policy.allowed_hosts,
    "recipe": task.config.metadata["refresh"],
    "text": verifier._parse_reward_text(),
    "json": verifier._parse_reward_json(),
}
print(json.dumps(seen))
