//! The registry's kernels on one device, each built on first use.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use zerun_builtins::Launch;
use zerun_ze::{Binary, Kernel, Module, Result, Session};

/// A module's name and its specialization constants.
type Specialization = (&'static str, Vec<(u32, u64)>);

/// Each module has a lock of its own, so that building one holds up no append of another.
#[derive(Default)]
pub(crate) struct Kernels(Mutex<HashMap<Specialization, Arc<Mutex<Built>>>>);

#[derive(Default)]
struct Built {
    module: Option<Arc<Module>>,
    kernels: HashMap<&'static str, Arc<Kernel>>,
}

impl Kernels {
    pub fn get(&self, session: &Arc<Session>, launch: &Launch) -> Result<Arc<Kernel>> {
        let (source, name) = (launch.variant.module, launch.variant.entry_point);
        let key = (source.name, launch.constants.clone());
        let built = Arc::clone(self.0.lock().entry(key).or_default());
        let Built { module, kernels } = &mut *built.lock();
        if let Some(kernel) = kernels.get(name) {
            return Ok(Arc::clone(kernel));
        }
        let module = match module {
            Some(module) => module,
            None => {
                let (spirv, constants) = (source.spirv, launch.constants.clone());
                module.insert(Module::build(session, &[Binary { spirv, constants }])?)
            }
        };
        let kernel = Kernel::new(module, name, false)?;
        kernels.insert(name, Arc::clone(&kernel));
        Ok(kernel)
    }
}
