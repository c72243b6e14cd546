//! A row for each target that upstream knows. Any other is read by `generic`.

use super::scrubbers::Scrubber::{self, Arm, Plain, Power, X86};
use super::shape::End::{self, Directive, NumberedLabel};
use super::shape::Skip::{All, AtBlockComment, LocalAlias, One, OneAndIndentation, Required, UpTo, UpToComment};
use super::shape::{Found, Label, Shape, Tail};
use super::virtual_isa;
use crate::generate::Lines;
use crate::release::Release;

#[derive(Debug, PartialEq)]
pub struct Target {
    /// The longest of these that starts a triple selects the row.
    triples: &'static [&'static str],
    finder: Finder,
    pub(super) scrubber: Scrubber,
    since: Release,
}

#[derive(Debug, PartialEq)]
enum Finder {
    Labels(Shape),
    Ptx,
    SpirV,
}

const CFI: &[&str] = &[".cfi_startproc"];
const FUNC_BEGIN: &[&str] = &[".Lfunc_begin", "Lfunc_begin"];
const BLOCK_COMMENT: &[&str] = &["# ", "## "];
const MIPS_FRAME: &[&str] = &[".frame", ".mask", ".fmask", ".set"];

const ELF: Shape = Shape {
    comment: '#',
    label: Label::Commented,
    prologue: &[],
    ends: &[NumberedLabel],
    epilogue: &[],
    tail: Tail::Dropped,
};
const ELF_TO_THE_LINE: Shape = Shape { tail: Tail::OneDropped, ..ELF };
const RISC_V: Shape = Shape { prologue: &[LocalAlias, One(FUNC_BEGIN), UpTo(BLOCK_COMMENT)], ..ELF };
const ARM_IOS: Shape = Shape { comment: '@', label: Label::ArmMachO, ends: &[End::Comment], tail: Tail::Kept, ..ELF };
const ARM_DARWIN: Shape = Shape { label: Label::AnnouncedGlobal, ..ARM_IOS };
const ARM_MACH_O: Shape = Shape {
    prologue: &[OneAndIndentation(CFI)],
    ends: &[Directive(".cfi_endproc")],
    tail: Tail::OneDropped,
    ..ARM_IOS
};
const AMDGPU: Shape = Shape { comment: ';', label: Label::Typed, ends: &[NumberedLabel, Directive(".section")], ..ELF };
const AARCH64_DARWIN: Shape = Shape {
    comment: ';',
    label: Label::Commented,
    prologue: &[OneAndIndentation(CFI)],
    epilogue: &[".cfi_endproc"],
    ..ARM_IOS
};

const fn row(triples: &'static [&'static str], scrubber: Scrubber, shape: Shape) -> Target {
    Target { triples, finder: Finder::Labels(shape), scrubber, since: Release::OLDEST }
}

const fn since(release: u32, target: Target) -> Target {
    Target { since: Release::nearest(release), ..target }
}

#[rustfmt::skip]
static TARGETS: &[Target] = &[
    row(&["x86", "i386", "i686"], X86, Shape {
        prologue: &[
            One(FUNC_BEGIN),
            LocalAlias,
            All(&[".cfi_startproc", ".cfi_personality", ".cfi_lsda", ".seh_proc", ".seh_handler "]),
            AtBlockComment,
        ],
        ends: &[
            End::SizedLabel, End::Comment, Directive(".cfi_endproc"),
            Directive(".globl"), Directive(".comm"), Directive(".section"), Directive(".subsection"),
        ],
        ..ELF
    }),
    row(&["aarch64", "arm64", "arm64ec"], Arm,
        Shape { comment: '/', label: Label::AArch64, prologue: &[One(CFI)], ends: &[NumberedLabel, End::Comment], ..ELF }),
    row(&["aarch64-apple-darwin", "aarch64-apple-ios", "aarch64-apple-macosx", "arm64-apple-ios", "arm64-apple-macosx", "arm64_32", "arm64e"],
        Arm, AARCH64_DARWIN),
    since(22, row(&["arm64-apple-darwin"], Arm, AARCH64_DARWIN)),
    row(&["arm", "thumb"], Arm,
        Shape { comment: '@', label: Label::Arm, prologue: &[LocalAlias, Required(".fnstart")], tail: Tail::Kept, ..ELF }),
    row(&["armv7-apple-ios", "thumbv7-apple-ios"], Arm, ARM_IOS),
    row(&["armv7-apple-darwin"], Arm, ARM_DARWIN),
    since(22, row(&["armv7k-apple-watchos", "thumbv7k-apple-watchos"], Arm, ARM_DARWIN)),
    row(&["thumb-macho", "thumbv5-macho"], Arm, ARM_MACH_O),
    since(23, row(&["thumbv7em-apple-none-macho"], Arm, ARM_MACH_O)),
    row(&["thumbv7-apple-darwin"], Arm, Shape { tail: Tail::OneDropped, ..ARM_IOS }),
    row(&["thumbv7s-apple-darwin"], Arm, Shape { ends: &[Directive(".data_region")], tail: Tail::OneDropped, ..ARM_IOS }),
    row(&["amdgcn", "r600"], Plain, AMDGPU),
    since(23, row(&["amdgpu"], Plain, AMDGPU)),
    row(&["avr", "msp430"], Plain, Shape { comment: ';', ..ELF_TO_THE_LINE }),
    row(&["bpf"], Plain, Shape { prologue: &[One(CFI)], ..ELF }),
    row(&["csky"], Arm, Shape { prologue: &[One(FUNC_BEGIN), UpTo(BLOCK_COMMENT)], ..ELF }),
    row(&["hexagon"], Plain, Shape { comment: '/', ..ELF_TO_THE_LINE }),
    row(&["lanai"], Plain, Shape { comment: '!', prologue: &[One(CFI)], ..ELF }),
    row(&["loongarch32", "loongarch64"], Plain, Shape { prologue: &[One(FUNC_BEGIN), UpTo(BLOCK_COMMENT)], ..ELF }),
    row(&["m68k"], Plain, Shape { comment: ';', prologue: &[LocalAlias], ..ELF }),
    row(&["mips"], Plain, Shape {
        prologue: &[UpTo(&[".Ltmp", ".frame", ".mask", ".fmask", ".set"]), One(&[".Ltmp"]), UpTo(MIPS_FRAME), All(MIPS_FRAME)],
        ends: &[Directive(".end")],
        epilogue: &[".set"],
        ..ELF_TO_THE_LINE
    }),
    row(&["powerpc", "ppc32", "ppc64"], Power, Shape {
        label: Label::Announced,
        prologue: &[UpToComment],
        ends: &[NumberedLabel, End::Aix],
        epilogue: &[".long", ".quad", ".byte", ".vbyte"],
        ..ELF_TO_THE_LINE
    }),
    row(&["riscv32", "riscv64", "ve"], Plain, RISC_V),
    since(23, row(&["riscv32-apple-none-macho"], Plain,
        Shape { comment: ';', prologue: &[One(CFI), AtBlockComment], ends: &[End::Comment], epilogue: &[".cfi_endproc"], ..ELF })),
    row(&["s390x"], Plain, Shape { prologue: &[One(CFI)], ..ELF_TO_THE_LINE }),
    row(&["sparc"], Plain, Shape { comment: '!', ..ELF }),
    row(&["wasm32", "wasm64"], Plain, Shape { label: Label::Wasm, ends: &[NumberedLabel, Directive("end_function")], ..ELF }),
    row(&["xtensa"], Plain, ELF_TO_THE_LINE),
    Target { triples: &["nvptx"], finder: Finder::Ptx, scrubber: Plain, since: Release::OLDEST },
    Target { triples: &["spirv32", "spirv64"], finder: Finder::SpirV, scrubber: Plain, since: Release::OLDEST },
    Target { triples: &["spirv"], finder: Finder::SpirV, scrubber: Plain, since: Release::nearest(22) },
];

impl Target {
    pub fn of_triple(triple: &str, release: Release) -> Option<&'static Self> {
        let starts = TARGETS.iter().flat_map(|target| target.triples.iter().map(move |start| (start, target)));
        // Where this release's scripts have no row and so give up, a later release's will do.
        let matching = starts.filter(|(start, _)| triple.starts_with(*start));
        matching.max_by_key(|(start, target)| (target.since <= release, start.len())).map(|(_, target)| target)
    }

    pub(super) fn find<'a>(&self, output: &Lines<'a>, release: Release) -> Vec<Found<'a>> {
        match &self.finder {
            Finder::Labels(shape) => shape.find(output, release),
            Finder::Ptx => virtual_isa::find_ptx(output),
            Finder::SpirV => virtual_isa::find_spirv(output),
        }
    }
}
