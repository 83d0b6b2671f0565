//! Drawing across MPI ranks, under Open MPI's `mpirun`.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use mpi::traits::Communicator;
use zerun::Device;
use zerun::raycast::ranks::{self, mpi};
use zerun::raycast::{Frame, PixelFormat, Source, Style, Volume};
use zerun_test_support::{output_of, program};

fn mpirun(ranks: u32, executable: &Path) -> Option<Command> {
    let mut command = Command::new(program("mpirun", "openmpi-bin")?);
    command.args(["--oversubscribe", "--allow-run-as-root", "--timeout", "300"]);
    // Waiting ranks must leave the cores to those that work.
    command.args([
        "--mca",
        "mpi_yield_when_idle",
        "1",
        "--mca",
        "btl",
        "self,vader",
    ]);
    command.args(["-n", &ranks.to_string()]).arg(executable);
    Some(command)
}

/// The levels of the example's last frame.
fn waves(ranks: u32) -> Option<Vec<u8>> {
    let this_test = env::current_exe().unwrap();
    let example = this_test.parent().unwrap().with_file_name("examples/waves");
    assert!(example.exists(), "plain `cargo test` builds {example:?}");
    let folder = tempfile::tempdir().unwrap();
    output_of(mpirun(ranks, &example)?.arg(folder.path()).arg("25"));
    Some(fs::read(folder.path().join("waves-3.ppm")).unwrap())
}

#[test]
fn four_ranks_draw_what_one_does() {
    let Some((one, four)) = waves(1).zip(waves(4)) else {
        return;
    };
    assert_eq!(one.len(), four.len());
    assert!(one.iter().filter(|&&level| level > 50).count() > one.len() / 20);
    let differences = one.iter().zip(&four).map(|(a, b)| a.abs_diff(*b));
    assert!(differences.max().unwrap() <= 2);
}

/// Runs itself on three ranks, which is more than the picture has rows.
#[test]
fn ranks_succeed_and_fail_together() {
    if env::var_os("OMPI_COMM_WORLD_RANK").is_none() {
        if let Some(mut command) = mpirun(3, &env::current_exe().unwrap()) {
            let printed = output_of(command.arg("ranks_succeed_and_fail_together"));
            assert_eq!(printed.matches("1 passed").count(), 3, "{printed}");
        }
        return;
    }
    let universe = mpi::initialize().unwrap();
    let (world, device) = (universe.world(), Device::open_default().unwrap());
    let (rank, whole) = (world.rank(), Volume::new([1, 1, 3]));
    let volume = whole.brick(whole.split([1, 1, 3]).unwrap()[rank as usize]);
    let voxel = device
        .buffer_from(&[[0.5, f32::NAN, 1.0][rank as usize]])
        .unwrap();
    let source = Source::new(&voxel).style(Style::default().range(0.0, 1.0));
    assert_eq!(
        ranks::min_max(&world, &device, &volume, &source),
        Ok(Some([0.5, 1.0]))
    );

    let draw = |source: Source<'_>, size| {
        let frame = Frame::new(size);
        ranks::draw(
            &world,
            &device,
            &volume,
            &[source],
            &frame,
            PixelFormat::Rgba8,
        )
    };
    let picture = draw(source.clone(), [1, 1]).unwrap();
    assert_eq!(picture, (rank == 0).then(|| vec![255; 4]));

    let too_short = source.clone().components(if rank == 1 { 2 } else { 1 });
    let error = draw(too_short, [1, 1]).unwrap_err().to_string();
    assert!(
        error.contains(if rank == 1 {
            "needs 8 bytes"
        } else {
            "rank 1 failed"
        }),
        "{error}"
    );
    let error = draw(source, [1, 1 + rank as u32 / 2])
        .unwrap_err()
        .to_string();
    assert!(error.contains("ranks 0 and 2 differ"), "{error}");
}
