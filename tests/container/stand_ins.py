"""Local images laid out like the official `postgres` and `rust` ones, so that none is pulled."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from tools.installation import output_of

# The Debian release under the official images, and the one PostgreSQL that it has.
SUITE, MAJOR = "trixie", 17
CLUSTER_SETTINGS = "etc/postgresql-common/createcluster.d"


@dataclass(frozen=True)
class Buildah:
    """Keeps its images in one directory, and needs no container engine or overlay mounts."""

    directory: Path

    @property
    def command(self) -> list[str]:
        places = [f"--root={self.directory}/images", f"--runroot={self.directory}/run"]
        return ["env", "BUILDAH_ISOLATION=chroot", "buildah", "--storage-driver=vfs", *places]

    def __call__(self, *arguments: str | Path) -> str:
        return output_of(*self.command, *arguments)

    def container(self, image: str) -> tuple[str, Path]:
        """A new container's name, and its root directory."""
        name = self("from", "--pull-never", image)
        return name, Path(self("mount", name))


def make_postgres(buildah: Buildah, image: str) -> None:
    container, root = buildah.container("scratch")
    output_of(
        *["mmdebstrap", "--quiet", "--variant=apt", f"--include=postgresql-{MAJOR}"],
        # The build must reach packages and crates as this system does, perhaps through a mirror.
        f"--aptopt={output_of('apt-config', 'dump', 'Acquire::Check-Valid-Until') or '#'}",
        '--customize-hook=mkdir -p "$1/usr/local/share"',
        "--customize-hook=copy-in /usr/local/share/ca-certificates /usr/local/share",
        f'--setup-hook=mkdir -p "$1/{CLUSTER_SETTINGS}"',
        f'--setup-hook=echo create_main_cluster = false >"$1/{CLUSTER_SETTINGS}/none.conf"',
        *[SUITE, root],
    )
    path = f"/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/usr/lib/postgresql/{MAJOR}/bin"
    buildah("config", f"--env=PG_MAJOR={MAJOR}", f"--env=PATH={path}", "--cmd=postgres", container)
    buildah("commit", "--quiet", "--rm", container, image)


def make_rust(buildah: Buildah, image: str) -> None:
    """Like the official one it has cargo and rustc, and no rustfmt."""
    container, root = buildah.container("scratch")
    sysroot = Path(output_of("rustc", "--print=sysroot"))
    toolchain, links = root / "usr/local/rustup/toolchain", root / "usr/local/cargo/bin"
    shutil.copytree(sysroot / "lib", toolchain / "lib", symlinks=True)
    for directory in [toolchain / "bin", links]:
        directory.mkdir(parents=True)
    for program in ["cargo", "rustc"]:
        shutil.copy(sysroot / "bin" / program, toolchain / "bin")
        (links / program).symlink_to(f"../../rustup/toolchain/bin/{program}")
    buildah("commit", "--quiet", "--rm", container, image)
