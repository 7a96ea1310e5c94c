"""What each profile needs, and what of that is installed."""

from typing import Any

from .machines import emulator_of
from .profile import Profile
from .toolchain import locate


def inventory(profile: Profile) -> dict[str, Any]:
    compilers = [
        {
            "name": choice.command,
            "installed": bool(locate(choice.command)),
            "install": choice.install,
        }
        for choice in profile.compilers
    ]
    emulator = None
    if not profile.is_host:
        emulator = dict(zip(("name", "installed", "install"), emulator_of(profile), strict=True))
    can_run = emulator is None or emulator["installed"]
    return {
        "name": profile.name,
        "description": profile.description,
        "ready": bool(can_run and any(compiler["installed"] for compiler in compilers)),
        "flash_bytes": profile.flash_bytes or None,
        "ram_bytes": profile.ram_bytes or None,
        "compilers": compilers,
        "emulator": emulator,
    }
