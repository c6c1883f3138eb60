"""Compiling a function that only kernels call, up to LLVM's IR and no further.

numba optimises every function together with all that it calls, and makes machine code of the whole. The sampler's calls
nest ten deep, so the scoring routine would go through this a dozen times. Here only the outermost kernel does,
which saves a third of the time of a first run.
"""

from typing import Any

from llvmlite import binding
from numba.core import codegen, compiler


class _Library(codegen.JITCodeLibrary):
    _final_module: Any

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        """numba writes to the function's environment, so those variables alone go to the execution engine."""
        whole = self._final_module
        variables = [str(one) for one in whole.global_variables if one.linkage == binding.Linkage.common]
        self._final_module = binding.parse_assembly("\n".join(variables))
        super()._finalize_final_module()
        self._variables, self._final_module = self._final_module, whole


class DeferredCompiler(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
