//! Exchanges between the lanes of a sub-group: shuffles, ballots and block accesses.

use spirv::{GroupOperation, Op as Spv};

use super::{Operation, Outcome, Translator};
use crate::error::{Result, malformed, unsupported};
use crate::ir::{Binary, Builder, Cast, Compare, Input, Op, Type, Unary, Value};
use crate::read::{Id, Instruction};

impl<'p> Translator<'p, '_> {
    pub(super) fn lane_exchange(&mut self, Operation { ty, i, .. }: Operation<'_>) -> Outcome {
        match i.op() {
            Spv::SubgroupShuffleINTEL => self.shuffle_by(i, |_, _, lane| lane),
            Spv::SubgroupShuffleXorINTEL => self.shuffle_relative(i, Binary::Xor),
            Spv::SubgroupShuffleDownINTEL => self.shuffle_pair(i, 0, Binary::Add),
            Spv::SubgroupShuffleUpINTEL => self.shuffle_pair(i, 1, Binary::Sub),
            Spv::GroupNonUniformShuffle | Spv::GroupNonUniformBroadcast => {
                self.shuffle_by(i.skip(1), |_, _, lane| lane)
            }
            Spv::GroupNonUniformShuffleXor => self.shuffle_relative(i.skip(1), Binary::Xor),
            Spv::GroupNonUniformShuffleUp => self.shuffle_relative(i.skip(1), Binary::Sub),
            Spv::GroupNonUniformShuffleDown => self.shuffle_relative(i.skip(1), Binary::Add),
            Spv::GroupNonUniformRotateKHR => self.rotate(i.skip(1)),
            Spv::GroupNonUniformBroadcastFirst => self.broadcast_first(i.id(1)?),
            Spv::GroupNonUniformBallot => {
                let (condition, zero) = (self.scalar(i.id(1)?)?, self.b.bits(Type::I32, 0));
                let active = self.active_lanes();
                Ok(vec![
                    ballot(&mut self.b, condition, active),
                    zero,
                    zero,
                    zero,
                ])
            }
            Spv::SubgroupBlockReadINTEL => self.block_read(ty, i),
            _ => return Ok(self.lane_query(i)?.map(|value| vec![value])),
        }
        .map(Some)
    }

    fn lane_query(&mut self, i: Instruction<'_>) -> Result<Option<Value>> {
        let lane = self.b.input(Input::Lane);
        Ok(Some(match i.op() {
            Spv::GroupNonUniformElect => {
                let active = self.active_lanes();
                let first = self.b.unary(Unary::Ctz, active);
                self.b.compare(Compare::Eq, lane, first)
            }
            Spv::GroupNonUniformAny | Spv::GroupNonUniformAll => {
                let (condition, active) = (self.scalar(i.id(1)?)?, self.active_lanes());
                vote(
                    &mut self.b,
                    i.op() == Spv::GroupNonUniformAll,
                    condition,
                    active,
                )
            }
            Spv::GroupNonUniformAllEqual => self.all_equal(i.id(1)?)?,
            Spv::GroupNonUniformInverseBallot => {
                let bits = self.ballot_bits(i.id(1)?)?;
                has_bit(&mut self.b, bits, lane)
            }
            Spv::GroupNonUniformBallotBitExtract => {
                let (bits, index) = (self.ballot_bits(i.id(1)?)?, self.lane_number(i.id(2)?)?);
                has_bit(&mut self.b, bits, index)
            }
            Spv::GroupNonUniformBallotBitCount => {
                if i.word(1)? > GroupOperation::ExclusiveScan as u32 {
                    return Err(unsupported!("the group operation {} of {i}", i.word(1)?));
                }
                let bits = self.ballot_bits(i.id(2)?)?;
                let counted = lanes_counted(&mut self.b, i.word(1)?, bits);
                self.b.unary(Unary::PopCount, counted)
            }
            Spv::GroupNonUniformBallotFindLSB => {
                let bits = self.ballot_bits(i.id(1)?)?;
                self.b.unary(Unary::Ctz, bits)
            }
            Spv::GroupNonUniformBallotFindMSB => {
                let bits = self.ballot_bits(i.id(1)?)?;
                let zeros = self.b.unary(Unary::Clz, bits);
                self.b.binary_with(Binary::Xor, zeros, 31)
            }
            _ => return Ok(None),
        }))
    }

    fn all_equal(&mut self, data: Id) -> Result<Value> {
        let (own, first) = (self.scalars(data)?, self.broadcast_first(data)?);
        let mut same = self.b.bits(Type::Bool, 1);
        for (x, y) in own.into_iter().zip(first) {
            let op = if self.b.ty(x).is_float() {
                Compare::FEq
            } else {
                Compare::Eq
            };
            let equal = self.b.compare(op, x, y);
            same = self.b.binary(Binary::And, same, equal);
        }
        let active = self.active_lanes();
        Ok(vote(&mut self.b, true, same, active))
    }

    pub(super) fn active_lanes(&mut self) -> Value {
        self.interface.uses_groups = true;
        self.b.emit(Op::ActiveLanes, Type::I32, &[])
    }

    pub(super) fn lane_number(&mut self, id: Id) -> Result<Value> {
        let number = self.scalar(id)?;
        Ok(self.b.resize(Cast::ZExt, Type::I32, number))
    }

    /// The word of a ballot that holds our lanes.
    fn ballot_bits(&mut self, id: Id) -> Result<Value> {
        let first = self.scalars(id)?.first().copied();
        let first = first.ok_or_else(|| malformed!("{id} is not a ballot"))?;
        let members = self.members();
        Ok(self.b.binary(Binary::And, first, members))
    }

    fn shuffle_all(&mut self, data: Id, source: Value) -> Result<Vec<Value>> {
        let (scalars, active) = (self.scalars(data)?, self.active_lanes());
        let each = |x| shuffle(&mut self.b, x, source, active);
        Ok(scalars.into_iter().map(each).collect())
    }

    /// `i` holds the data and a number, from which and its own lane each finds its source.
    fn shuffle_by(
        &mut self,
        i: Instruction<'_>,
        source: impl FnOnce(&mut Builder<'_>, Value, Value) -> Value,
    ) -> Result<Vec<Value>> {
        let (lane, number) = (self.b.input(Input::Lane), self.lane_number(i.id(1)?)?);
        let source = source(&mut self.b, lane, number);
        self.shuffle_all(i.id(0)?, source)
    }

    fn shuffle_relative(&mut self, i: Instruction<'_>, op: Binary) -> Result<Vec<Value>> {
        self.shuffle_by(i, |b, lane, distance| b.binary(op, lane, distance))
    }

    /// Reads operand `near` of two, or the other if the source lies outside the sub-group.
    fn shuffle_pair(&mut self, i: Instruction<'_>, near: usize, op: Binary) -> Result<Vec<Value>> {
        let (lane, distance) = (self.b.input(Input::Lane), self.lane_number(i.id(2)?)?);
        let (source, lanes) = (self.b.binary(op, lane, distance), self.lanes());
        let inside = self.b.compare(Compare::ULt, source, lanes);
        let far = self.shuffle_all(i.id(1 - near)?, source)?;
        let near = self.shuffle_all(i.id(near)?, source)?;
        let choose = |(near, far)| self.b.select(inside, near, far);
        Ok(near.into_iter().zip(far).map(choose).collect())
    }

    fn rotate(&mut self, i: Instruction<'_>) -> Result<Vec<Value>> {
        let cluster = match i.id(2) {
            Ok(size) => self.lane_number(size)?,
            Err(_) => self.lanes(),
        };
        self.shuffle_by(i, |b, lane, distance| {
            let within = b.binary_with(Binary::Sub, cluster, 1);
            let moved = b.binary(Binary::Add, lane, distance);
            let differences = b.binary(Binary::Xor, moved, lane);
            let flips = b.binary(Binary::And, differences, within);
            b.binary(Binary::Xor, lane, flips)
        })
    }

    fn broadcast_first(&mut self, data: Id) -> Result<Vec<Value>> {
        let active = self.active_lanes();
        let first = self.b.unary(Unary::Ctz, active);
        self.shuffle_all(data, first)
    }

    /// The address of this lane's part of component `index` of a block.
    fn block_element(&mut self, block: Value, ty: Type, index: u64) -> Value {
        self.interface.uses_groups = true;
        let lane = self.b.input(Input::Lane);
        let first = self.b.element(block, lane, ty.bytes());
        let stride = ty.bytes() * u64::from(self.interface.sub_group_size);
        self.b.offset_by(first, index * stride)
    }

    fn block_read(&mut self, ty: Id, i: Instruction<'_>) -> Result<Vec<Value>> {
        let (block, (ty, count)) = (self.pointer(i.id(0)?)?, self.components(ty)?);
        let read = |index| {
            let address = self.block_element(block.address, ty, index);
            self.b.load(block.access.at(ty.bytes()), ty, address)
        };
        Ok((0..count as u64).map(read).collect())
    }

    pub(super) fn block_write(&mut self, i: Instruction<'_>) -> Result<()> {
        let block = self.pointer(i.id(0)?)?;
        for (index, x) in (0..).zip(self.scalars(i.id(1)?)?) {
            let ty = self.b.ty(x);
            let address = self.block_element(block.address, ty, index);
            self.b.store(block.access.at(ty.bytes()), address, &[x]);
        }
        Ok(())
    }
}

/// Reads a value of any type from another lane, a word at a time. The lane wraps round.
pub fn shuffle(b: &mut Builder<'_>, x: Value, source: Value, lanes: Value) -> Value {
    let ty = b.ty(x);
    let moved = |b: &mut Builder<'_>, word| b.emit(Op::Shuffle, Type::I32, &[word, source, lanes]);
    match ty.bits() {
        1 => {
            let word = b.bool_as(Type::I32, x);
            let word = moved(b, word);
            b.compare_with(Compare::Ne, word, 0)
        }
        64 => {
            let words = [0, 4].map(|offset| b.extract(&[x], offset, Type::I32));
            let words = words.map(|word| moved(b, word));
            b.extract(&words, 0, ty)
        }
        _ => {
            let bits = b.reinterpret(ty.as_integer(), x);
            let word = b.resize(Cast::ZExt, Type::I32, bits);
            let word = moved(b, word);
            b.extract(&[word], 0, ty)
        }
    }
}

fn ballot(b: &mut Builder<'_>, condition: Value, lanes: Value) -> Value {
    b.emit(Op::Ballot, Type::I32, &[condition, lanes])
}

/// Whether the condition holds in all of `lanes`, or else in any.
pub fn vote(b: &mut Builder<'_>, all: bool, condition: Value, lanes: Value) -> Value {
    let holding = ballot(b, condition, lanes);
    match all {
        true => b.compare(Compare::Eq, holding, lanes),
        false => b.compare_with(Compare::Ne, holding, 0),
    }
}

pub fn has_bit(b: &mut Builder<'_>, bits: Value, index: Value) -> Value {
    let shifted = b.binary(Binary::LShr, bits, index);
    let bit = b.binary_with(Binary::And, shifted, 1);
    b.compare_with(Compare::Ne, bit, 0)
}

/// Those of `lanes` that a reduction or scan takes in for this lane.
pub fn lanes_counted(b: &mut Builder<'_>, operation: u32, lanes: Value) -> Value {
    let later = match GroupOperation::from_u32(operation) {
        Some(GroupOperation::InclusiveScan) => u64::MAX << 1,
        Some(GroupOperation::ExclusiveScan) => u64::MAX,
        _ => return lanes,
    };
    let (later, lane) = (b.bits(Type::I32, later), b.input(Input::Lane));
    let later = b.binary(Binary::Shl, later, lane);
    let counted = b.not(later);
    b.binary(Binary::And, lanes, counted)
}
