# The image that exported tasks run in. Build it with the goldref program beside this file:
#
#   docker build -t goldref-task:latest .
#
# The base must be Debian 12 or later, or Ubuntu 22.04 or later.
ARG BASE_IMAGE=debian:bookworm-slim
FROM $BASE_IMAGE

# The tools that the bundled instructions presume. Harbor's Terminus agent needs tmux.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        ca-certificates curl fastp jq ncbi-entrez-direct python3 python3-requests \
        sra-toolkit tmux wget \
    && rm -rf /var/lib/apt/lists/*

COPY goldref /usr/local/bin/goldref
# With BIOTERM_OFFLINE=1, these send each tool's requests to the task's fixtures. Otherwise they do nothing.
RUN goldref fixtures wrappers /opt/goldref/bin --pack /opt/fixtures.tar --also python3 \
    # A login shell sets PATH anew.
    && echo 'PATH=/opt/goldref/bin:$PATH' >/etc/profile.d/goldref.sh \
    && mkdir -p /app/output
# No key belongs in an image, and EDirect prints it when a request fails.
ENV PATH=/opt/goldref/bin:$PATH NCBI_API_KEY=""
WORKDIR /app
