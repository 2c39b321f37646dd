"""Installs conda-forge's GCC 16 in the directory that the argument names. It needs py-rattler, and no conda."""

import asyncio
import sys

from rattler import Platform, VirtualPackage, install, solve


async def install_gcc(prefix: str) -> None:
    records = await solve(
        ["conda-forge"], [f"gxx_impl_{Platform.current()} 16.*"], virtual_packages=VirtualPackage.detect()
    )
    await install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install_gcc(sys.argv[1]))
