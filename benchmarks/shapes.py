"""Kernels of any size, in the shapes that make compilers slow. Each function takes a count of IR instructions."""

from collections.abc import Callable

_OPERATIONS = ("add", "xor", "mul", "sub")


class Body:
    """The text of a function. `%n` is uniform, and each work-item has its own `%id`, `%key` and pointer `%p`."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.block = "entry"

    def value(self, text: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"  {name} = {text}")
        return name

    def emit(self, text: str) -> None:
        self.lines.append(f"  {text}")

    def start(self, label: str) -> None:
        self.lines.append(f"{label}:")
        self.block = label

    def load(self, index: int, how: str = "load") -> str:
        return self.value(f"{how} i32, ptr addrspace(1) {self._address(index)}")

    def store(self, value: str, index: int = 0) -> None:
        self.emit(f"store i32 {value}, ptr addrspace(1) {self._address(index)}")

    def mix(self, left: str, right: object) -> str:
        return self.value(f"{_OPERATIONS[len(self.lines) % len(_OPERATIONS)]} i32 {left}, {right}")

    def condition(self, step: int) -> str:
        """Every other one is divergent. None follows from the others, or from the range of the id."""
        return self.value(f"icmp ne i32 {'%key' if step % 2 else '%n'}, {step}")

    def _address(self, index: int) -> str:
        return self.value(f"getelementptr i32, ptr addrspace(1) %p, i64 {index * 256}")


def one_block(size: int) -> tuple[Body, str]:
    body, total = Body(), "%id"
    for step in range(size // 8):
        loaded = body.load(step)
        total = body.mix(body.mix(body.mix(total, loaded), "%n"), body.value(f"lshr i32 {total}, {step % 31 + 1}"))
        body.store(total, step + 1)
    return body, ""


def many_blocks(size: int) -> tuple[Body, str]:
    body, total = Body(), "%id"
    for step in range(size // 10):
        body.emit(f"br i1 {body.condition(step)}, label %then{step}, label %else{step}")
        body.start(f"then{step}")
        body.store(total, step)
        taken = body.mix(total, step + 3)
        body.emit(f"br label %join{step}")
        body.start(f"else{step}")
        other = body.mix(total, "%n")
        body.emit(f"br label %join{step}")
        body.start(f"join{step}")
        total = body.mix(body.value(f"phi i32 [{taken}, %then{step}], [{other}, %else{step}]"), "%id")
    body.store(total)
    return body, ""


def nested_ifs(size: int) -> tuple[Body, str]:
    body, total = Body(), "%id"
    outer = []
    for step in range(size // 8):
        outer.append((total, body.block))
        body.emit(f"br i1 {body.condition(step)}, label %in{step}, label %out{step}")
        body.start(f"in{step}")
        total = body.mix(total, body.load(step, "load volatile"))
    for step, (skipped, source) in reversed(list(enumerate(outer))):
        inner = body.block
        body.emit(f"br label %out{step}")
        body.start(f"out{step}")
        total = body.mix(body.value(f"phi i32 [{total}, %{inner}], [{skipped}, %{source}]"), "%n")
    body.store(total)
    return body, ""


def nested_loops(size: int) -> tuple[Body, str]:
    body, depth = Body(), size // 7
    for step in range(depth):
        source = body.block
        body.emit(f"br label %head{step}")
        body.start(f"head{step}")
        body.emit(f"%i{step} = phi i32 [0, %{source}], [%next{step}, %latch{step}]")
        body.store(f"%i{step}", step)
    for step in reversed(range(depth)):
        body.emit(
            f"br label %latch{step}"
            if step == depth - 1
            else f"br i1 %again{step + 1}, label %head{step + 1}, label %latch{step}"
        )
        body.start(f"latch{step}")
        body.emit(f"%next{step} = add i32 %i{step}, 1")
        body.emit(f"%again{step} = icmp ult i32 %next{step}, {'%id' if step % 2 else '%n'}")
    body.emit("br i1 %again0, label %head0, label %done")
    body.start("done")
    return body, ""


def wide_switch(size: int) -> tuple[Body, str]:
    body, count = Body(), size // 4
    cases = " ".join(f"i32 {step * 3}, label %case{step}" for step in range(count))
    body.emit(f"switch i32 {body.load(0)}, label %done [{cases}]")
    results = ["[%n, %entry]"]
    for step in range(count):
        body.start(f"case{step}")
        results.append(f"[{body.mix(body.load(step + 1), '%id')}, %case{step}]")
        body.emit("br label %done")
    body.start("done")
    body.store(body.value(f"phi i32 {', '.join(results)}"))
    return body, ""


def phi_chain(size: int) -> tuple[Body, str]:
    """A loop that hands each value on to the next phi, then a boolean that passes through many joins."""
    body, count = Body(), size // 10
    body.emit("br label %loop")
    body.start("loop")
    for step in range(count):
        body.emit(f"%r{step} = phi i32 [{step}, %entry], [{f'%r{step + 1}' if step + 1 < count else '%fresh'}, %loop]")
    body.emit("%fresh = load volatile i32, ptr addrspace(1) %p")
    flag = body.value("icmp ult i32 %r0, %fresh")
    body.emit(f"br i1 {flag}, label %loop, label %after")
    body.start("after")
    flag = body.value("icmp ult i32 %r0, %n")
    for step in range((size - count) // 7):
        source = body.block
        body.emit(f"br i1 {body.condition(step)}, label %set{step}, label %join{step}")
        body.start(f"set{step}")
        fresh = body.value(f"icmp eq i32 {body.load(step, 'load volatile')}, %n")
        body.emit(f"br label %join{step}")
        body.start(f"join{step}")
        flag = body.value(f"phi i1 [{flag}, %{source}], [{fresh}, %set{step}]")
    body.store(body.value(f"zext i1 {flag} to i32"))
    return body, ""


def proxy_chain(size: int) -> tuple[Body, str]:
    """Each call takes the result of the last, which NVPTX passes through a ProxyReg."""
    body, total = Body(), "%id"
    for _ in range(size):
        total = body.value(f"call i32 @step(i32 {total})")
    body.store(total)
    return body, "define i32 @step(i32 %x) noinline {\n  %y = mul i32 %x, %x\n  ret i32 %y\n}\n"


def many_functions(size: int) -> tuple[Body, str]:
    """Half of them stay calls, and half are inlined."""
    body, total, functions = Body(), "%id", []
    for step in range(size // 10):
        callee, result = Body(), "%x"
        for turn in range(8):
            result = callee.mix(result, "%n" if turn % 2 else step + turn)
        head = f"define internal i32 @f{step}(i32 %x, i32 %n) {'noinline' if step % 2 else 'alwaysinline'} {{"
        functions += [head, *callee.lines, f"  ret i32 {result}", "}\n"]
        total = body.value(f"call i32 @f{step}(i32 {total}, i32 %n)")
    body.store(total)
    return body, "\n".join(functions)


def heavy_spilling(size: int) -> tuple[Body, str]:
    """A sixth of the instructions give values that are all live at once."""
    body = Body()
    values = [body.load(step, "load volatile") for step in range(size // 6)]
    total = body.load(0, "load volatile")
    for step, value in enumerate(reversed(values)):
        total = body.mix(body.mix(body.mix(total, value), values[step]), values[step * 7 % len(values)])
        body.emit(f"store volatile i32 {total}, ptr addrspace(1) %p")
    return body, ""


SHAPES: dict[str, Callable[[int], tuple[Body, str]]] = {
    shape.__name__: shape
    for shape in (
        one_block,
        many_blocks,
        nested_ifs,
        nested_loops,
        wide_switch,
        phi_chain,
        proxy_chain,
        many_functions,
        heavy_spilling,
    )
}


def module(shape: str, size: int, target: str) -> str:
    body, helpers = SHAPES[shape](size)
    is_ptx = target.startswith("sm_")
    work_item = "llvm.nvvm.read.ptx.sreg.tid.x" if is_ptx else "llvm.amdgcn.workitem.id.x"
    return "\n".join(
        [
            f"declare i32 @{work_item}()",
            helpers,
            f"define {'ptx' if is_ptx else 'amdgpu'}_kernel void @{shape}(ptr addrspace(1) %data, i32 %n) {{",
            "entry:",
            f"  %id = call i32 @{work_item}()",
            "  %p = getelementptr i32, ptr addrspace(1) %data, i32 %id",
            "  %key = load i32, ptr addrspace(1) %p",
            *body.lines,
            "  ret void",
            "}\n",
        ]
    )
