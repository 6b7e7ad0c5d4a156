"""A systemd user unit."""

import platformdirs

from reviewd.service.manager import ServiceDefinition, call

UNIT = "reviewd.service"


class Systemd:
    advice = (
        f"Its log: journalctl --user -u {UNIT}. To keep it running while you are logged out: loginctl enable-linger"
    )

    def __init__(self) -> None:
        self.path = platformdirs.user_config_path("systemd") / "user" / UNIT

    def describe(self, job: ServiceDefinition) -> str:
        lines = [
            "[Unit]",
            "Description=reviewd, which prepares pull-request reviews",
            "StartLimitIntervalSec=0",
            "",
            "[Service]",
            # The colon turns off the expansion of variables.
            f"ExecStart={' '.join(map(_quoted, [':' + job.command[0], *job.command[1:]]))}",
            f"WorkingDirectory={str(job.folder).replace('%', '%%')}",
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in job.environment.items()),
            "StandardOutput=null",
            "StandardError=journal",
            "Restart=always",
            "RestartSec=30",
            "TimeoutStopSec=10",
            "",
            "[Install]",
            "WantedBy=default.target",
        ]
        return "\n".join(lines) + "\n"

    def start(self) -> None:
        for verb in (["daemon-reload"], ["enable", UNIT], ["restart", UNIT]):
            call("systemctl", "--user", *verb)

    def stop(self) -> None:
        call("systemctl", "--user", "disable", "--now", UNIT)

    def running(self) -> bool:
        return call("systemctl", "--user", "is-active", UNIT, check=False) == "active"


def _quoted(word: str) -> str:
    escaped = word.translate(str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "\n": "\\n"}))
    return f'"{escaped}"'
