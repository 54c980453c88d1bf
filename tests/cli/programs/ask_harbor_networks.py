"""Prints the network that Harbor gives each phase of each task in a folder."""

import json
import sys
from pathlib import Path

from harbor.models.task.task import Task

seen = {}
for folder in Path(sys.argv[1]).iterdir():
    if Task.is_valid_dir(folder):
        config = Task(folder).config
        policies = [
            config.environment.resolve_baseline(),
            config.agent.explicit_phase_policy(),
            config.verifier.explicit_phase_policy(),
        ]
        seen[folder.name] = [policy.network_mode.value for policy in policies]
print(json.dumps(seen))
