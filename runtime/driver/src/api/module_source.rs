//! What a module is built from: SPIR-V and the values of its specialization constants.
//!
//! A native binary is just that, framed. Machine code comes from zerun's cache, so a native binary
//! loads as fast as machine code would, and stays valid on another device.

use std::ffi::c_void;

use level_zero_sys::*;
use spirv::{Capability, Op};
use zerun_spirv::Specialization;

use crate::abi::{Structure, array};
use crate::error::{Result, check_enumeration, ensure, refusal};

/// Ends with the version of the format.
const MAGIC: &[u8] = b"zerun\0\0\x02";

#[derive(Default)]
pub(super) struct ModuleSource {
    /// Each SPIR-V binary, and its own constants.
    pub parts: Vec<(Vec<u8>, Specialization)>,
}

impl ModuleSource {
    /// Build flags are ignored: none changes what a right kernel computes.
    pub fn new(desc: &ze_module_desc_t) -> Result<Self> {
        check_enumeration("desc->format", desc.format, ZE_MODULE_FORMAT_NATIVE)?;
        let mut source = Self::default();
        for Part { bytes, constants } in parts(desc)? {
            if desc.format == ZE_MODULE_FORMAT_NATIVE {
                source.add_native(bytes).ok_or_else(|| {
                    refusal!(
                        ZE_RESULT_ERROR_INVALID_NATIVE_BINARY,
                        "the native binary is cut off, or not of this release of zerun: build it again from SPIR-V"
                    )
                })?;
            } else {
                let constants = specialization(bytes, constants)?;
                source.parts.push((bytes.to_vec(), constants));
            }
        }
        Ok(source)
    }

    pub fn binaries(&self) -> Vec<&[u8]> {
        self.parts.iter().map(|(binary, _)| &binary[..]).collect()
    }

    pub fn declares(&self, capability: Capability) -> bool {
        const HEADER_BYTES: usize = 20;
        let opening = (2 << 16 | Op::Capability as u32).to_le_bytes();
        self.parts.iter().any(|(binary, _)| {
            let instructions = binary
                .get(HEADER_BYTES..)
                .unwrap_or_default()
                .chunks_exact(8);
            let mut declarations = instructions.take_while(|bytes| bytes[..4] == opening);
            declarations.any(|bytes| bytes[4..] == (capability as u32).to_le_bytes())
        })
    }

    /// The magic and the number of parts, then each part's constants and binary. Counts, ids and
    /// values are 64-bit numbers.
    pub fn native_binary(&self) -> Vec<u8> {
        let mut native = MAGIC.to_vec();
        native.extend(self.parts.len().to_le_bytes());
        for (binary, constants) in &self.parts {
            native.extend(constants.len().to_le_bytes());
            for (&id, &bits) in constants {
                native.extend([id.into(), bits].map(u64::to_le_bytes).as_flattened());
            }
            native.extend(binary.len().to_le_bytes());
            native.extend(binary);
        }
        native
    }

    fn add_native(&mut self, native: &[u8]) -> Option<()> {
        fn number(rest: &mut &[u8]) -> Option<u64> {
            Some(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?))
        }
        let rest = &mut native.strip_prefix(MAGIC)?;
        for _ in 0..number(rest)? {
            let mut constants = Specialization::new();
            for _ in 0..number(rest)? {
                constants.insert(number(rest)?.try_into().ok()?, number(rest)?);
            }
            let length = number(rest)? as usize;
            let binary = rest.split_off(..length)?.to_vec();
            self.parts.push((binary, constants));
        }
        Some(())
    }
}

fn specialization(spirv: &[u8], given: Option<&ze_module_constants_t>) -> Result<Specialization> {
    let mut constants = Specialization::new();
    let Some(given) = given.filter(|given| given.numConstants > 0) else {
        return Ok(constants);
    };
    let count = given.numConstants as usize;
    // SAFETY: both arrays have `numConstants` elements.
    let (ids, values) = unsafe {
        let ids = array(given.pConstantIds, count, "pConstantIds")?;
        (
            ids,
            array::<*const c_void>(given.pConstantValues, count, "pConstantValues")?,
        )
    };
    // Only the module knows how large each value is. It may have lost some to optimisation.
    let module = zerun_spirv::Module::parse(spirv)?;
    for (id, &value) in ids.iter().zip(values) {
        if let Some(&size) = module.constant_sizes(0).get(id) {
            // SAFETY: the value has its constant's size.
            let bytes = unsafe { array::<u8>(value.cast(), size as usize, "a constant") }?;
            let prepend = |high: u64, &low: &u8| high << 8 | u64::from(low);
            constants.insert(*id, bytes.iter().rev().fold(0, prepend));
        }
    }
    Ok(constants)
}

/// One of the inputs that a descriptor names.
struct Part<'a> {
    bytes: &'a [u8],
    constants: Option<&'a ze_module_constants_t>,
}

impl Part<'_> {
    /// # Safety
    ///
    /// Each pointer is null or valid while the result is used, the first for `size` bytes.
    unsafe fn new(
        bytes: *const u8,
        size: usize,
        constants: *const ze_module_constants_t,
    ) -> Result<Self> {
        ensure!(
            size > 0,
            ZE_RESULT_ERROR_INVALID_SIZE,
            "the size of the input module is 0"
        );
        // SAFETY: the caller's promise.
        let (bytes, constants) =
            unsafe { (array(bytes, size, "pInputModule")?, constants.as_ref()) };
        Ok(Self { bytes, constants })
    }
}

fn parts(desc: &ze_module_desc_t) -> Result<Vec<Part<'_>>> {
    let Some(program) = desc.extension::<ze_module_program_exp_desc_t>() else {
        // SAFETY: the descriptor's pointers are null or valid.
        return Ok(vec![unsafe {
            Part::new(desc.pInputModule, desc.inputSize, desc.pConstants)
        }?]);
    };
    let count = program.count as usize;
    ensure!(
        count > 0,
        ZE_RESULT_ERROR_INVALID_SIZE,
        "the program has no modules"
    );
    // SAFETY: each array is null or has `count` elements, whose pointers are null or valid.
    unsafe {
        let inputs = array(program.pInputModules, count, "pInputModules")?;
        let sizes = array(program.inputSizes, count, "inputSizes")?;
        let constants = array(program.pConstants, count, "pConstants").unwrap_or_default();
        let constants = |index: usize| constants.get(index).copied().unwrap_or_default();
        (0..count)
            .map(|index| Part::new(inputs[index], sizes[index], constants(index)))
            .collect()
    }
}
