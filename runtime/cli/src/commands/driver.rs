//! `zerun driver`

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use crate::driver_library::{self, BUILTINS, DRIVER, replace};
use crate::options::Options;

const HEADER: &str = include_str!("../../../c-api/include/zerun.h");

/// Find or install zerun's Level Zero driver, libze_zerun.so
#[derive(clap::Subcommand)]
pub enum Driver {
    /// Print where the library is, for ZE_ENABLE_ALT_DRIVERS
    Path,
    /// Install the driver, and zerun.h with its library and a pkg-config file
    Install {
        /// Gets lib/libze_zerun.so, lib/libzerun.so, include/zerun.h and lib/pkgconfig/zerun.pc
        folder: PathBuf,
    },
}

#[derive(Serialize)]
struct Files {
    /// The driver.
    library: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    builtins_library: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    header: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pkg_config: Option<PathBuf>,
}

impl Driver {
    pub fn run(self, options: &Options) -> Result<()> {
        options.print(&match self {
            Self::Path => Files {
                library: driver_library::unpacked()?,
                builtins_library: None,
                header: None,
                pkg_config: None,
            },
            Self::Install { folder } => install(&std::path::absolute(folder)?)?,
        })
    }
}

fn install(prefix: &Path) -> Result<Files> {
    let library = prefix.join("lib").join(DRIVER.file_name);
    let builtins_library = prefix.join("lib").join(BUILTINS.file_name);
    let header = prefix.join("include/zerun.h");
    let pkg_config = prefix.join("lib/pkgconfig/zerun.pc");
    replace(&library, DRIVER.bytes)?;
    replace(&builtins_library, BUILTINS.bytes)?;
    replace(&header, HEADER.as_bytes())?;
    replace(&pkg_config, PKG_CONFIG.as_bytes())?;
    Ok(Files {
        library,
        builtins_library: Some(builtins_library),
        header: Some(header),
        pkg_config: Some(pkg_config),
    })
}

/// Its paths are relative to itself, so the folder can be moved.
const PKG_CONFIG: &str = concat!(
    "prefix=${pcfiledir}/../..\n",
    "libdir=${prefix}/lib\n",
    "includedir=${prefix}/include\n",
    "driver=${libdir}/libze_zerun.so\n",
    "\n",
    "Name: zerun\n",
    "Description: zerun's builtin kernels for Level Zero programs, and its driver\n",
    "Version: ",
    env!("CARGO_PKG_VERSION"),
    "\n",
    "Cflags: -I${includedir}\n",
    "Libs: -L${libdir} -Wl,-rpath,${libdir} -lzerun -lze_loader\n",
);

impl fmt::Display for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let paths = [
            Some(&self.library),
            self.builtins_library.as_ref(),
            self.header.as_ref(),
            self.pkg_config.as_ref(),
        ];
        paths
            .iter()
            .flatten()
            .try_for_each(|path| writeln!(f, "{}", path.display()))
    }
}
