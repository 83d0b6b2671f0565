//! `ZERUN_CHECK` in a Rust program. The command's tests plant bugs in SYCL programs.

use std::thread;
use std::time::Duration;

use zerun::{CpuOptions, Event, Kernel, Launch};
use zerun_test_support::output_of;

use super::*;

fn checked() -> Command {
    let mut command = this_test_again();
    command.env("ZERUN_CHECK", "1");
    command
}

#[track_caller]
fn assert_reports(command: &mut Command, expected: &[&str]) {
    let output = command.output().unwrap();
    let report = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{report}");
    for part in expected {
        assert!(report.contains(part), "`{part}` is not in:\n{report}");
    }
}

fn kernel(device: &Device, name: &str) -> Kernel {
    device.module(USER_KERNELS).unwrap().kernel(name).unwrap()
}

fn run(device: &Device, launch: &Launch<'_>) {
    let mut list = device.immediate_list().unwrap();
    // SAFETY: a checked kernel ends the process before it leaves its memory.
    unsafe { list.launch(launch) }.unwrap();
    list.finish().unwrap();
}

#[test]
fn an_overrun_names_its_work_item_at_any_vector_width() {
    if !is_child() {
        for lanes in ["1", "8", "32"] {
            let expected = [
                "`coordinates` writes 4 bytes outside its allocation",
                "work-item: [9, 5, 1], which is [4, 2, 0] in group [1, 1, 1]",
                "offset: 476\n",
                "476 bytes of device memory",
            ];
            assert_reports(checked().env("LANES", lanes), &expected);
        }
        return;
    }
    let lanes = env::var("LANES").unwrap().parse().unwrap();
    let device = Device::open_cpu(CpuOptions::default().lanes(lanes)).unwrap();
    let (kernel, short) = (
        kernel(&device, "coordinates"),
        device.buffer(4 * 119).unwrap(),
    );
    run(
        &device,
        &kernel.over([10, 6, 2]).group_size([5, 3, 1]).output(&short),
    );
}

#[test]
fn too_little_local_memory_is_found() {
    if !is_child() {
        let expected = ["outside its local memory", "[63, 0, 0]", "252 of 252 bytes"];
        return assert_reports(&mut checked(), &expected);
    }
    let (kernel, values) = (kernel(&cpu(), "sum_groups"), cpu().buffer(4 * 64).unwrap());
    let (launch, sums) = (
        kernel.over([64, 1, 1]).group_size([64, 1, 1]),
        cpu().buffer(4).unwrap(),
    );
    run(&cpu(), &launch.output(&sums).input(&values).local(4 * 63));
}

#[test]
fn a_wait_that_nothing_can_end_is_found() {
    if !is_child() {
        return assert_reports(&mut checked(), &["can never end", "waits for an event"]);
    }
    let (mut list, never) = (cpu().immediate_list().unwrap(), Event::new());
    list.wait(&never).unwrap();
    list.finish().unwrap();
}

#[test]
fn a_wait_that_a_sleeping_thread_will_end_is_fine() {
    if !is_child() {
        return drop(output_of(&mut checked()));
    }
    let (mut list, gate) = (cpu().immediate_list().unwrap(), Event::new());
    list.wait(&gate).unwrap();
    thread::spawn(move || {
        thread::sleep(Duration::from_secs(1));
        gate.signal();
    });
    list.finish().unwrap();
    fill_and_check(&cpu(), 1001);
}

#[test]
fn the_variable_is_a_switch_and_rules_out_devices_that_do_not_check() {
    if is_child() {
        let device = Device::open_default();
        return println!("{:?}", device.map(|device| device.description().to_owned()));
    }
    let output = |value, device| {
        output_of(
            checked()
                .env("ZERUN_CHECK", value)
                .env("ZERUN_DEVICE", device),
        )
    };
    for on in ["1", "on", " True\n"] {
        assert!(output(on, "").contains(", checked"));
    }
    for off in ["", "0", "off", "OFF", "false", "no"] {
        let output = output(off, "cpu");
        assert!(output.contains("Ok(") && !output.contains(", checked"));
    }
    assert!(output("maybe", "").contains("ZERUN_CHECK is `maybe`"));
    for gpu in ["cuda", "ze"] {
        assert!(output("1", gpu).contains("only cpu checks"));
    }
}
