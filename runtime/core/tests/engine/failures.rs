use zerun_core::{Access, CpuOptions, Error, EventOptions, Usage};

use super::*;

#[test]
fn a_panic_fails_all_that_depends_on_it_and_loses_the_device() {
    let device = Device::open_cpu(CpuOptions::default()).unwrap();
    let queues = [(); 2].map(|()| Queue::new(&device).unwrap());
    let [mut list, mut dependent] = queues.each_ref().map(List::immediate);
    let [gate, earlier, later] = [(); 3].map(|()| Event::new(EventOptions::default()));
    let counter = Counter::default();
    list.append_barrier(signalling(&earlier)).unwrap();
    list.append_call(|| panic!("planted"), after(&gate))
        .unwrap();
    counter.append_to(&mut list, signalling(&later));
    counter.append_to(&mut dependent, after(&later));
    gate.signal();

    let loss = Error::DeviceLost("a command panicked: planted".into());
    assert_eq!(later.wait(PATIENTLY), Err(loss.clone()));
    for queue in &queues {
        assert_eq!(queue.wait(PATIENTLY), Err(loss.clone()));
    }
    assert_eq!(earlier.wait(ASK), Ok(true));
    assert_eq!(
        list.append_barrier(Dependencies::default()),
        Err(loss.clone())
    );
    assert_eq!(device.status(), Err(loss));
    assert_eq!(counter.get(), 0);
}

#[test]
fn an_error_stops_only_its_own_queue() {
    let ((queue, mut list), (other_queue, mut other)) = (immediate(), immediate());
    let (error, counter) = (Error::Invalid("planted".into()), Counter::default());
    let planted = error.clone();
    list.append_call(move || Err(planted.clone()), Dependencies::default())
        .unwrap();
    assert_eq!(queue.wait(None), Err(error));

    counter.append_to(&mut other, Dependencies::default());
    assert_eq!(other_queue.wait(None), Ok(true));
    assert_eq!((counter.get(), device().status()), (1, Ok(())));
}

#[test]
fn a_failure_spoils_only_what_the_command_would_have_written() {
    let [read, written] = [(); 2].map(|()| Usage::new(()));
    let dependencies = Dependencies {
        uses: &[read.to(Access::Read), written.to(Access::Write)],
        ..Dependencies::default()
    };
    let planted = || Error::Invalid("planted".into());
    let (_, mut list) = immediate();
    list.append_call(move || Err(planted()), dependencies)
        .unwrap();
    for access in [Access::Write, Access::Read] {
        assert_eq!(read.to(access).on_host(|| ()), Ok(()));
        assert_eq!(written.to(access).on_host(|| ()), Err(planted()));
    }
}
