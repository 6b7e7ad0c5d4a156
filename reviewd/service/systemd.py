"""Runs the daemon as a systemd user unit, on Linux."""

import platformdirs

from reviewd.service.interface import ServiceDefinition, run_command

UNIT = "reviewd.service"


class Systemd:
    """The `ServiceManager` that calls `systemctl --user`."""

    advice = (
        f"Its log: journalctl --user -u {UNIT}. To keep it running while you are logged out: loginctl enable-linger"
    )

    def __init__(self) -> None:
        self.path = platformdirs.user_config_path("systemd") / "user" / UNIT

    def render(self, definition: ServiceDefinition) -> str:
        lines = [
            "[Unit]",
            "Description=reviewd, which prepares pull-request reviews",
            "StartLimitIntervalSec=0",
            "",
            "[Service]",
            # The colon turns off the expansion of variables.
            f"ExecStart={' '.join(map(_quoted, [':' + definition.command[0], *definition.command[1:]]))}",
            f"WorkingDirectory={str(definition.folder).replace('%', '%%')}",
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in definition.environment.items()),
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
            run_command("systemctl", "--user", *verb)

    def stop(self) -> None:
        run_command("systemctl", "--user", "disable", "--now", UNIT)

    def is_running(self) -> bool:
        return run_command("systemctl", "--user", "is-active", UNIT, check=False) == "active"


def _quoted(word: str) -> str:
    escaped = word.translate(str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "\n": "\\n"}))
    return f'"{escaped}"'
