"""A `.hsaco` or `.o` file as a program that can be launched."""

import numpy as np

from lanemask.amdgpu.isa.objects.descriptor import DESCRIPTOR_SIZE, unpack_descriptor
from lanemask.amdgpu.isa.processors import PROCESSORS, Feature, Processor, encoded_names, has_encoder, switches_in_flags
from lanemask.amdgpu.target import HSA_TRIPLE, Subtarget
from lanemask.core.errors import Error, Location
from lanemask.runtime.amdgpu.binding import BINDERS
from lanemask.runtime.amdgpu.code import MachineCode
from lanemask.runtime.amdgpu.described_kernel import DescribedKernel
from lanemask.runtime.amdgpu.image import Image, Segment, read_image
from lanemask.runtime.amdgpu.metadata import Metadata, read_kernel_metadata
from lanemask.runtime.dispatch import Dispatch, Signature, Stats
from lanemask.runtime.memory import GlobalMemory


class CodeObject:
    def __init__(self, image: Image, name: str) -> None:
        self.image = image
        self._location = Location(name)
        self.kernels = {kernel.name: kernel for kernel in _read_kernels(image)}

    @property
    def signatures(self) -> dict[str, Signature]:
        return {name: kernel.signature for name, kernel in self.kernels.items()}

    def run(self, dispatch: Dispatch, memory: GlobalMemory) -> Stats:
        kernel = self.kernels[dispatch.kernel]
        for segment in self.image.segments:
            data = np.zeros(segment.size, np.uint8)  # whose pages cost nothing until they are touched
            data[: len(segment.data)] = np.frombuffer(segment.data, np.uint8)
            memory.allocate(_segment_name(segment), data, writable=segment.is_writable, address=segment.address)
        return kernel.run(MachineCode(self.image, kernel.target, self._location), BINDERS, dispatch, memory)


def load(data: bytes, name: str) -> CodeObject:
    try:
        return CodeObject(read_image(data), name)
    except Error as error:
        raise Error(error.message, Location(name)) from error


def _segment_name(segment: Segment) -> str:
    return "the program's " + ("code" if segment.is_executable else "data" if segment.is_writable else "constants")


def _processor(image: Image) -> Processor:
    number = image.flags & 0xFF
    processor = next((row for row in PROCESSORS.values() if row.machine == number), None)
    if processor is None or not has_encoder(processor):
        name = f"processor {number:#x}" if processor is None else processor.name
        raise Error(f"this code is for {name}, and the emulator runs {encoded_names()}")
    return processor


def _read_kernels(image: Image) -> list[DescribedKernel]:
    processor = _processor(image)
    return [_read_kernel(image, processor, metadata) for metadata in read_kernel_metadata(image.metadata)]


def _read_kernel(image: Image, processor: Processor, metadata: Metadata) -> DescribedKernel:
    address = image.symbols.get(metadata.text(".symbol"))
    if address is None:
        raise Error(f"the kernel descriptor {metadata.text('.symbol')!r} is not defined")
    descriptor = unpack_descriptor(image.read(address, DESCRIPTOR_SIZE), processor)
    wave_size = 32 if descriptor.get("wavefront_size32") else 64
    if metadata.count(".wavefront_size") != wave_size:
        raise Error(f"the descriptor and the metadata of {metadata.text('.name')} disagree about the size of a wave")
    switches = [Feature.WAVE32 if wave_size == 32 else Feature.WAVE64, *switches_in_flags(image.flags)]
    target = Subtarget(HSA_TRIPLE, processor.name, ",".join(switches))
    return DescribedKernel(target, address + descriptor["kernel_code_entry_byte_offset"], descriptor, metadata)
