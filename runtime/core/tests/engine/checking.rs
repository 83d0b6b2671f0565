//! Checking is an option of one device, and its findings go to that device's reporter.

use std::sync::mpsc::{self, Sender};

use zerun_core::{AllocationRequest, Checker, CpuOptions, MemoryKind, Reporter};

use super::*;

struct Forward(Sender<String>);

impl Reporter for Forward {
    fn warn(&self, warning: &str) {
        self.0.send(warning.into()).unwrap();
    }

    fn error(&self, error: &str) {
        self.warn(error);
    }

    fn stop(&self) -> ! {
        loop {
            std::thread::park();
        }
    }
}

#[test]
fn one_device_is_checked_beside_another_that_is_not() {
    let (sender, reports) = mpsc::channel();
    let checker = Checker::new(Forward(sender)).unwrap();
    let open = |checker| {
        Device::open_cpu(CpuOptions {
            checker,
            ..CpuOptions::default()
        })
        .unwrap()
    };
    let (checked, plain) = (open(Some(checker)), open(None));
    assert!(plain.checker().is_none() && plain.properties().shares_address_space);

    let request = AllocationRequest::new(MemoryKind::Device, 16);
    let allocation = checked.allocate(request).unwrap();
    let start = allocation.span().start;
    checker.number(start);
    checker.list_leaks();
    assert!(
        reports
            .recv()
            .unwrap()
            .contains("#1, 16 bytes of device memory")
    );

    // SAFETY: the checker stops the copy before it begins.
    std::thread::spawn(move || unsafe { checked.write(start, &[0; 17]) });
    let report = reports.recv().unwrap();
    assert!(report.contains("leaves its allocation"), "{report}");
}
