//! The registry's modules on one device, each loaded on first use.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use zerun_builtins::{KernelModule, Launch};

use super::module::Loaded;
use super::{Device, Kernel};
use crate::compile::ProgramSource;
use crate::error::Result;

#[derive(Default)]
pub(crate) struct BuiltinKernels(Mutex<HashMap<&'static str, Specializations>>);

/// One module under each set of constants that has been asked for.
type Specializations = HashMap<Vec<(u32, u64)>, Arc<Loaded>>;

impl BuiltinKernels {
    pub fn kernel(&self, device: &Device, launch: &Launch) -> Result<Kernel> {
        let module = launch.variant.module;
        let mut modules = self.0.lock();
        let known = modules.entry(module.name).or_default();
        if let Some(loaded) = known.get(&launch.constants) {
            return Kernel::new(device, loaded, launch.variant.entry_point, &(0..1));
        }
        let parsed = known.values().next().map(|other| other.reflection.clone());
        let loaded = Loaded::new(
            device,
            source(module, parsed, &launch.constants)?,
            Vec::new(),
        )?;
        known.insert(launch.constants.clone(), Arc::clone(&loaded));
        Kernel::new(device, &loaded, launch.variant.entry_point, &(0..1))
    }
}

/// A module of the registry, which is read unless it comes `parsed`.
pub(crate) fn source(
    module: &'static KernelModule,
    parsed: Option<Arc<zerun_spirv::Module>>,
    constants: &[(u32, u64)],
) -> Result<ProgramSource> {
    let parse = || {
        let _span = tracing::debug_span!("load", module = module.name).entered();
        zerun_spirv::Module::parse(module.spirv).map(Arc::new)
    };
    Ok(ProgramSource {
        binaries: vec![Cow::Borrowed(module.spirv)],
        module: parsed.map_or_else(parse, Ok)?,
        constants: vec![constants.iter().copied().collect()],
        follows_stored_pointers: false,
        sub_group_size: None,
        digest: Default::default(),
    })
}
