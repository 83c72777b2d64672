"""Pass a named tuple between kernels by address.

Numba spreads a tuple over one argument for each number in it, seven for an array. For the
workspace that is hundreds on every call, which slows both the search and its compilation.
"""

import operator
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, models, register_model

from dmc.jit import intrinsic


class Reference(types.Type):
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(name=f"Reference({target})")


@register_model(Reference)
class _ReferenceModel(models.StructModel):
    def __init__(self, manager: Any, reference: Reference) -> None:
        super().__init__(manager, reference, [("address", types.voidptr)])


@infer_getattr
class _Fields(AttributeTemplate):
    """Gains a `resolve_NAME` for each field, from `by_reference`."""

    key = Reference


def _field_type(name: str, reference: Reference) -> Any:
    return dict(zip(reference.target.fields, reference.target, strict=True)).get(name)


@intrinsic
def by_reference(_: Any, target: Any) -> Any:
    """Stands for a kernel's named tuple argument, until that kernel returns."""
    for name in target.fields:
        setattr(_Fields, f"resolve_{name}", staticmethod(partial(_field_type, name)))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        with builder.goto_entry_block():
            copy = builder.alloca(args[0].type)
        builder.store(args[0], copy)
        address = builder.bitcast(copy, context.get_value_type(types.voidptr))
        return builder.insert_value(context.get_value_type(signature.return_type)(None), address, 0)

    return Reference(target)(target), emit


@lower_getattr_generic(Reference)
def _load_field(context: Any, builder: Any, reference: Reference, value: Any, name: str) -> Any:
    path = [ir.IntType(32)(place) for place in (0, reference.target.fields.index(name))]
    pointer = context.get_value_type(reference.target).as_pointer()
    copy = builder.bitcast(builder.extract_value(value, 0), pointer)
    address, field = builder.gep(copy, path, inbounds=True), _field_type(name, reference)
    # Numba's own load counts the reference, if the caller counts them.
    load = context.get_function(operator.getitem, field(types.CPointer(field), types.intp))
    return load(builder, [address, context.get_constant(types.intp, 0)])
