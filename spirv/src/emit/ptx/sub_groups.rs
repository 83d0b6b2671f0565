//! Exchanges within a sub-group, whose lanes are a run of a warp's.

use super::Thread;
use crate::emit::opcodes::{Conversion, Opcode};
use crate::emit::types::{Reg, Ty};
use crate::target::WARP_SIZE;

impl Thread<'_> {
    pub(super) fn lane(&mut self) -> Reg {
        self.lane_bits(self.lanes - 1)
    }

    pub(super) fn lane_barrier(&mut self, members: &Reg) {
        let members = self.bits_in_warp(members);
        self.statement("bar.warp.sync $0;", &[members]);
    }

    pub(super) fn shuffle(&mut self, value: &Reg, source: &Reg, members: &Reg) -> Reg {
        // The upper byte names the bits of the lane's number that stay as they are.
        let bounds = (WARP_SIZE - self.lanes) << 8 | (WARP_SIZE - 1);
        let code = format!("shfl.sync.idx.b32 $0, $1, $2, {bounds}, $3;");
        let members = self.bits_in_warp(members);
        self.word(&code, &[value.clone(), source.clone(), members])
    }

    pub(super) fn ballot(&mut self, condition: &Reg, members: &Reg) -> Reg {
        let holds = self.w.cast(Conversion::ZExt, condition, Ty::I32);
        let members = self.bits_in_warp(members);
        let code = "{ .reg .pred p; setp.ne.u32 p, $1, 0; vote.sync.ballot.b32 $0, p, $2; }";
        let votes = self.word(code, &[holds, members]);
        self.bits_in_sub_group(&votes)
    }

    /// Some bits of the thread's number in its warp.
    fn lane_bits(&mut self, bits: u32) -> Reg {
        let lane = self.w.call(Ty::I32, "llvm.nvvm.read.ptx.sreg.laneid", &[]);
        self.w.binary_with(Opcode::And, &lane, bits.into())
    }

    /// Moves a bit for each lane of the sub-group to where those lanes lie in the warp.
    fn bits_in_warp(&mut self, bits: &Reg) -> Reg {
        let (own, first) = (self.own_bits(bits), self.lane_bits(WARP_SIZE - self.lanes));
        self.w.binary(Opcode::Shl, &own, &first)
    }

    fn bits_in_sub_group(&mut self, bits: &Reg) -> Reg {
        let first = self.lane_bits(WARP_SIZE - self.lanes);
        let shifted = self.w.binary(Opcode::LShr, bits, &first);
        self.own_bits(&shifted)
    }

    fn own_bits(&mut self, bits: &Reg) -> Reg {
        let all = u32::MAX >> (WARP_SIZE - self.lanes);
        self.w
            .binary_with(Opcode::And, bits, all.cast_signed().into())
    }
}
