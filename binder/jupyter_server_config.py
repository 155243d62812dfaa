"""Binder ends the whole session when it passes 2 GB, and each kernel takes about a quarter of that."""

from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager

MOST_KERNELS = 3


class FewKernels(AsyncMappingKernelManager):
    """Makes room for a new kernel by shutting down the one that has been idle longest."""

    async def start_kernel(self, **options):
        idle = [kernel for kernel in self.list_kernels() if kernel["execution_state"] != "busy"]
        for kernel in sorted(idle, key=lambda kernel: kernel["last_activity"]):
            if len(self) >= MOST_KERNELS and kernel["id"] in self:
                await self.shutdown_kernel(kernel["id"])
        return await super().start_kernel(**options)


config = get_config()  # noqa: F821
config.ServerApp.kernel_manager_class = FewKernels
# A kernel outlives its browser tab. This ends it a minute after the last page that showed it.
config.MappingKernelManager.cull_idle_timeout = 60
config.MappingKernelManager.cull_interval = 10
config.MappingKernelManager.cull_connected = False
