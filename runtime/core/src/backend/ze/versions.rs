//! The versions of the loader and of a driver, which a report about a GPU needs.

use std::ffi::{c_char, c_int};
use std::ptr::null_mut;

use level_zero_sys::*;
use zerun_ze::{call, tagged};

use super::properties::text;
use crate::error::Result;

/// `zel_component_version_t` of the loader's own header.
#[derive(Clone, Copy)]
#[repr(C)]
struct Component {
    name: [c_char; 64],
    _api_version: ze_api_version_t,
    version: [c_int; 3],
}

/// Such as "Level Zero loader 1.32.0, driver 1.3.39122, API 1.15".
///
/// # Safety
/// `driver` is live.
pub(super) unsafe fn describe(driver: ze_driver_handle_t) -> Result<String> {
    let mut found = tagged!(ze_driver_properties_t, ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES);
    let mut api = 0;
    // SAFETY: the driver and the results are live.
    unsafe {
        call!(zeDriverGetProperties(driver, &mut found))?;
        call!(zeDriverGetApiVersion(driver, &mut api))?;
    }
    let loader = loader_version().unwrap_or_else(|| "of unknown version".into());
    // The specification leaves the form open. This is Intel's, whose last part is the build.
    let [major, minor, high, low] = found.driverVersion.to_be_bytes();
    let build = u16::from_be_bytes([high, low]);
    Ok(format!(
        "Level Zero loader {loader}, driver {major}.{minor}.{build}, API {}.{}",
        api >> 16,
        api & 0xffff
    ))
}

fn loader_version() -> Option<String> {
    type GetVersions = unsafe extern "C" fn(*mut usize, *mut Component) -> ze_result_t;
    let blank = Component {
        name: [0; 64],
        _api_version: 0,
        version: [0; 3],
    };
    // SAFETY: the loader is open already, the type is that of its header, and there is room for
    // what is counted.
    let components = unsafe {
        let library = libloading::Library::new(Loader::LIBRARY).ok()?;
        let get = library.get::<GetVersions>("zelLoaderGetVersions").ok()?;
        let mut count = 0;
        get(&mut count, null_mut());
        let mut components = vec![blank; count];
        get(&mut count, components.as_mut_ptr());
        components
    };
    let loader = components.iter().find(|it| text(&it.name) == "loader")?;
    Some(loader.version.map(|part| part.to_string()).join("."))
}
