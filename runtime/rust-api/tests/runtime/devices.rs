use zerun::{CpuOptions, DeviceKind};
use zerun_test_support::output_of;

use super::*;

#[test]
fn names_are_read_as_people_type_them() {
    for name in ["cpu", "CPU", " cpu:0\n"] {
        assert_eq!(Device::open(name).unwrap(), cpu());
    }
    for name in ["", "gpu", "cuda:", "cuda:-1", "cpu:one"] {
        assert_refused(Device::open(name), &format!("`{name}` is not a device"));
    }
    assert_refused(Device::open("cpu:1"), "has only cpu");
    assert_refused(Device::open("cuda:99"), "no device `cuda:99`");
}

#[test]
fn each_kind_has_devices_or_a_reason() {
    for kind in DeviceKind::ALL {
        let Ok(devices) = kind.devices() else {
            assert_refused(kind.devices(), &format!("no device `{kind}`: "));
            continue;
        };
        assert!(!devices.is_empty());
        for device in devices {
            assert_eq!(
                (device.kind(), Device::open(&device.id()).unwrap()),
                (*kind, device)
            );
        }
    }
}

#[test]
fn cpu_options_are_obeyed_or_refused() {
    let options = CpuOptions::default();
    let device = Device::open_cpu(options.lanes(1).threads(3)).unwrap();
    assert!(device.description().contains("1 lane, 3 threads"));
    fill_and_check(&device, 100_000);
    assert_refused(Device::open_cpu(options.lanes(5)), "5 lanes");
    assert_refused(Device::open_cpu(options.threads(0)), "0 threads");
}

#[test]
fn the_environment_is_obeyed_or_its_fault_named() {
    if is_child() {
        let device = Device::open_default();
        return println!("{:?}", device.map(|device| device.description().to_owned()));
    }
    let cases = [
        ("ZERUN_THREADS", "5", "5 threads"),
        ("ZERUN_THREADS", "many", "ZERUN_THREADS is `many`"),
        ("ZERUN_CPU_ISA", "mmx", "ZERUN_CPU_ISA is `mmx`"),
        ("ZERUN_DEVICE", "abacus", "ZERUN_DEVICE: `abacus` is not"),
        ("ZERUN_LLVM", "/absent/libLLVM.so", "ZERUN_LLVM is `/absent"),
        ("ZERUN_LLVM", "libm.so.6", "not a usable libLLVM"),
    ];
    for (name, value, expected) in cases {
        let output = output_of(
            this_test_again()
                .env("ZERUN_DEVICE", "cpu")
                .env(name, value),
        );
        assert!(output.contains(expected), "{name}={value}: {output}");
    }
}
