"""The processor and the PTX version that an instruction in text needs, where that is more than sm_75 and PTX 6.3.

A row has the words that a mnemonic must have, of which the first is its opcode and `a|b` is either, and what it needs.
"""

from typing import Final

_ROWS: Final = """
mma m16n8k8 | 75 65
mma bf16|tf32|f64 | 80 70
mma m16n8k16|m16n8k32|m16n8k64|m16n8k128|m16n8k256 | 80 70
mma m8n8k4 | 75 64
mma m8n8k16|m8n8k32 | 75 65
mma b1 | 75 70
mma and | 80 71
mma sp | 80 71
mma sp::ordered_metadata | 80 85
mma f64 m16n8k4|m16n8k8|m16n8k16 | 90 78
mma e4m3|e5m2 | 89 84
mma e4m3|e5m2 f16|m16n8k16 | 89 87
wmma bf16|tf32|f64|m16n16k8 | 80 70
wmma and | 80 71
wgmma | 90a 80
wgmma s8 u8 | 90a 84
ldmatrix | 75 65
stmatrix | 90 78
movmatrix | 75 78
cp | 80 70
cp L2::cache_hint|L2::64B|L2::128B|L2::256B | 80 74
cp shared::cta | 80 78
cp bulk | 90 80
cp shared::cta global mbarrier::complete_tx::bytes | 90 86
tensormap | 90a 83
mbarrier | 80 70
mbarrier parity | 80 71
mbarrier shared::cta | 80 78
mbarrier try_wait | 90 78
mbarrier cta|acquire|release | 80 80
mbarrier expect_tx|complete_tx|cluster|shared::cluster | 90 80
mbarrier arrive|arrive_drop cta | 90 80
mbarrier relaxed arrive|arrive_drop|test_wait|try_wait | 90 86
fence alias | 75 75
fence cluster | 90 78
fence async|mbarrier_init | 90 80
fence tensormap::generic | 90 83
fence sync_restrict::shared::cta|sync_restrict::shared::cluster | 90 86
prefetch tensormap | 90 80
createpolicy | 80 74
ld L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate|L2::64B|L2::128B | 75 74
ld L2::cache_hint|L2::256B | 80 74
st L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate | 75 74
st|atom|red L2::cache_hint | 80 74
ld|st|atom|red|cvta shared::cta | 75 78
ld|st|atom|mov b128 | 75 83
atom|red v2|v4|v8 | 90 81
cvt pack | 75 65
cvt satfinite | 80 81
cvt e4m3x2|e5m2x2 | 89 81
tanh | 75 70
ex2 f16|f16x2 | 75 70
abs f16|f16x2 | 75 65
bmsk|szext | 75 76
elect | 90 80
setmaxnreg | 90a 80
"""
_SEPARATORS: Final = dict.fromkeys(b"{}[](),;@!%$+-|<>=*/", " ")


class Requirement:
    def __init__(self, architecture: int = 0, is_specific: bool = False, version: int = 0) -> None:
        self.architecture = architecture  # the first `sm_NN` that has it
        self.is_specific = is_specific  # to the processors whose names end in `a`
        self.version = version  # the first PTX version that has it


def _rows_by_opcode() -> dict[str, list[tuple[list[set[str]], Requirement]]]:
    rows: dict[str, list[tuple[list[set[str]], Requirement]]] = {}
    for line in _ROWS.strip().split("\n"):
        opcodes, *words, _, processor, version = line.split()
        needs = Requirement(int(processor[:2]), processor.endswith("a"), int(version))
        for opcode in opcodes.split("|"):
            rows.setdefault(opcode, []).append(([set(word.split("|")) for word in words], needs))
    return rows


_BY_OPCODE: Final = _rows_by_opcode()


def requirement_of(text: str) -> Requirement:
    """What all the instructions of a piece of PTX need together."""
    total = Requirement()
    code = " ".join([line.partition("//")[0] for line in text.split("\n")])
    for word in code.translate(_SEPARATORS).split():
        if "." not in word:
            continue
        opcode, *modifiers = word.split(".")
        for wanted, needs in _BY_OPCODE.get(opcode.rpartition(":")[2], []):  # a label may stand before it
            if not any(choices.isdisjoint(modifiers) for choices in wanted):
                total.architecture = max(total.architecture, needs.architecture)
                total.is_specific |= needs.is_specific
                total.version = max(total.version, needs.version)
    return total
