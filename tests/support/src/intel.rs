//! Intel's own driver on a mock GPU, where nothing is executed. See `tests/intel/run`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{c, full, installed, oneapi, required, root};

/// Debian 12's libraries. Later releases lack its driver, and so skip these tests.
const SYSTEM_LIBRARIES: &str = "/usr/lib/x86_64-linux-gnu";

/// Tiger Lake, Arc A, Meteor Lake, Lunar Lake, Battlemage and Ponte Vecchio.
const PARTS: [&str; 6] = ["tgllp", "dg2", "mtl", "lnl", "bmg", "pvc"];
const SAMPLE: [&str; 1] = ["dg2"];

/// A driver and the part that it believes it has.
#[derive(Clone, Debug)]
pub struct Gpu {
    driver: &'static str,
    pub part: &'static str,
    /// The folder of a loader other than the driver's own.
    loader: Option<PathBuf>,
}

impl Gpu {
    /// Debian 12's driver, on Tiger Lake.
    #[track_caller]
    pub fn system() -> Option<Self> {
        let driver = Path::new(SYSTEM_LIBRARIES).join("libze_intel_gpu.so.1");
        let found = driver.exists().then_some(driver);
        required(found, "Intel's driver is missing; install intel-opencl-icd")?;
        Self::new("system", "tgllp")
    }

    /// The driver of Debian sid.
    #[track_caller]
    pub fn current(part: &'static str) -> Option<Self> {
        installed("ZERUN_TEST_INTEL")?;
        Self::new("current", part)
    }

    /// The current driver on a sample of the parts, or in a full run on all.
    #[track_caller]
    pub fn current_parts() -> Vec<Self> {
        let parts = if full() { &PARTS[..] } else { &SAMPLE };
        parts.iter().map_while(|part| Self::current(part)).collect()
    }

    #[track_caller]
    fn new(driver: &'static str, part: &'static str) -> Option<Self> {
        c::compiler()?;
        let header = PathBuf::from("/usr/include/libdrm/i915_drm.h");
        required(header.exists().then_some(header), "install libdrm-dev")?;
        let loader = None;
        Some(Self {
            driver,
            part,
            loader,
        })
    }

    /// Under Debian 12's loader, 1.8.
    pub fn with_old_loader(self) -> Self {
        let loader = Some(SYSTEM_LIBRARIES.into());
        Self { loader, ..self }
    }

    /// Under oneAPI's loader, 1.33.
    #[track_caller]
    pub fn with_recent_loader(self) -> Option<Self> {
        let loader = Some(oneapi()?.join("lib"));
        Some(Self { loader, ..self })
    }

    pub fn has_images(&self) -> bool {
        self.part != "pvc"
    }

    /// Runs `program` on it, with the loader's validation on and ten minutes to finish.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("timeout");
        command.arg("600").arg(root().join("tests/intel/run"));
        command.args([self.driver, self.part]).arg(program);
        command.envs(self.loader.as_ref().map(|folder| ("MOCK_LOADER", folder)));
        command.env("ZE_ENABLE_VALIDATION_LAYER", "1");
        command.env("ZE_ENABLE_PARAMETER_VALIDATION", "1");
        command
    }
}
