//! Makes a camera of its entries. Whatever may change the model is honoured or refused.

use std::array;
use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use zerun_imaging::lens::{Camera, IDENTITY, Lens, Matrix};

use super::Model;
use super::entries::Entry;
use super::keys::{NUMBERS, Role, may_change_the_model, model_named};
use super::tree::{Node, shortened};

const COEFFICIENTS: &[&str] = NUMBERS.split_at(14).0;
const FISHEYE_COEFFICIENTS: [&str; 4] = ["k1", "k2", "k3", "k4"];
/// With these all there, an unknown key is not one of them misspelt.
const USUAL_COEFFICIENTS: &[&str] = NUMBERS.split_at(5).0;

/// `asked` is the model that the user has named, and `size` the picture's.
pub fn camera(entries: &[Entry<'_>], asked: Option<Model>, size: [usize; 2]) -> Result<Camera> {
    let model = stated_model(entries, asked)?;
    let mut given = Given::default();
    for entry in entries {
        given.take(entry, model, size)?;
    }
    given.check_what_is_left(entries, model)?;
    given.check_size(size)?;

    let [fx, fy, cx, cy] = ["fx", "fy", "cx", "cy"].map(|name| {
        let missing =
            || format!("it has no {name}, and no camera matrix such as camera_matrix, mtx or K");
        given.number(name).with_context(missing)
    });
    let [fx, fy, cx, cy] = [fx?, fy?, cx?, cy?];
    for (key, length) in [("fx", fx), ("fy", fy)] {
        ensure!(
            length > 0.0,
            "{key} is {length}, but a focal length must be above 0"
        );
    }
    let matrix = [
        [fx, given.number("skew").unwrap_or(0.0), cx],
        [0.0, fy, cy],
        [0.0, 0.0, 1.0],
    ];
    let rectification = given.matrix("the rectification").unwrap_or(IDENTITY);
    let projection = given.matrix("the projection").unwrap_or(matrix);
    Camera::new(matrix, given.lens(model)?, rectification, projection)
}

fn stated_model(entries: &[Entry<'_>], asked: Option<Model>) -> Result<Option<Model>> {
    let mut statements = Vec::from_iter(asked.map(|model| ("--lens", model)));
    let has_distortion_model = entries
        .iter()
        .any(|it| it.role == Role::DistortionModel && it.value.text() != Some(""));
    for &Entry {
        key, role, value, ..
    } in entries
    {
        let text = value.text().map(shortened);
        let model = match (role, text) {
            (Role::Model | Role::DistortionModel, Some("")) => continue,
            (Role::Model | Role::DistortionModel, _) => {
                text.and_then(model_named).with_context(|| {
                    format!(
                        "{key} is {:?}, but zerun has only OpenCV's pinhole and fisheye models",
                        text.unwrap_or("?")
                    )
                })?
            }
            (Role::IsFisheye, _) => match text.map(str::to_lowercase).as_deref() {
                Some("1" | "true" | "yes") => Model::Fisheye,
                Some("0" | "false" | "no") => Model::Pinhole,
                _ => bail!("{key} must be true or false"),
            },
            _ => continue,
        };
        if !(role == Role::Model && model == Model::Pinhole && has_distortion_model) {
            statements.push((key, model));
        }
    }
    let stating = |model| statements.iter().find(|it| it.1 == model).map(|it| it.0);
    if let Some((pinhole, fisheye)) = stating(Model::Pinhole).zip(stating(Model::Fisheye)) {
        bail!("{pinhole} says that the lens is a pinhole, but {fisheye} that it is a fisheye");
    }
    Ok(statements.first().map(|&(_, model)| model))
}

/// The numbers of each part of a camera, and the key that gave them.
#[derive(Default)]
struct Given<'a> {
    parts: HashMap<&'static str, (&'a str, Vec<f64>)>,
    /// How many coefficients came as a vector, if one came.
    vector_length: Option<usize>,
}

impl<'a> Given<'a> {
    fn number(&self, name: &str) -> Option<f64> {
        Some(self.parts.get(name)?.1[0])
    }

    fn matrix(&self, name: &str) -> Option<Matrix> {
        let numbers = &self.parts.get(name)?.1;
        Some(array::from_fn(|row| {
            array::from_fn(|column| numbers[3 * row + column])
        }))
    }

    /// A part may be given twice, as fx and in a matrix, if the two agree.
    fn set(&mut self, name: &'static str, key: &'a str, numbers: &[f64]) -> Result<()> {
        let (first_key, first) = self.parts.entry(name).or_insert((key, numbers.to_vec()));
        let agree = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-6 * a.abs();
        ensure!(
            first.iter().zip(numbers).all(agree),
            "{name} is given twice: as {first:?} by {first_key}, and as {numbers:?} by {key}"
        );
        Ok(())
    }

    fn set_each(&mut self, names: &[&'static str], key: &'a str, numbers: &[f64]) -> Result<()> {
        names
            .iter()
            .zip(numbers)
            .try_for_each(|(name, &number)| self.set(name, key, &[number]))
    }

    fn take(&mut self, entry: &Entry<'a>, model: Option<Model>, size: [usize; 2]) -> Result<()> {
        let key = entry.key;
        let numbers = |counts: &[usize], what: &str| {
            let numbers = entry.numbers()?;
            let count = numbers.len();
            ensure!(
                counts.contains(&count),
                "{key} has {count} numbers, but must be {what}"
            );
            Ok(numbers)
        };
        // ROS fills in zeros for what it does not know.
        let unless_zero =
            |numbers: Vec<f64>| numbers.iter().any(|&it| it != 0.0).then_some(numbers);
        match entry.role {
            Role::Number("width" | "height") if matches!(entry.value, Node::Null) => {}
            Role::Number(name) => self.set(name, key, &numbers(&[1], "one")?)?,
            Role::CameraMatrix => {
                self.take_camera_matrix(key, numbers(&[4, 9], "a 3 x 3 matrix")?)?
            }
            Role::Distortion => {
                let numbers = numbers(&[0, 4, 5, 8, 12, 14], "4, 5, 8, 12 or 14 coefficients")?;
                self.take_distortion(key, &numbers, model)?;
            }
            Role::Rectification => {
                if let Some(numbers) = unless_zero(numbers(&[0, 9], "a 3 x 3 matrix")?) {
                    self.set("the rectification", key, &numbers)?;
                }
            }
            Role::Projection => {
                if let Some(numbers) = unless_zero(numbers(&[0, 9, 12], "a 3 x 3 or 3 x 4 matrix")?)
                {
                    let rows = numbers.chunks(numbers.len() / 3);
                    let square: Vec<f64> = rows.flat_map(|row| &row[..3]).copied().collect();
                    check_camera_matrix(key, &square)?;
                    self.set("the projection", key, &square)?;
                }
            }
            Role::Size => self.set_each(
                &["width", "height"],
                key,
                &numbers(&[2], "a width and a height")?,
            )?,
            Role::Shape => self.set_each(
                &["height", "width"],
                key,
                &numbers(&[2, 3], "a height and a width")?,
            )?,
            Role::Binning => {
                let binning = numbers(&[1], "one")?[0];
                ensure!(
                    binning <= 1.0,
                    "{key} is {binning}, but zerun takes no binning; {RESCALE}"
                );
            }
            Role::RegionOfInterest => check_region(entry, size)?,
            _ => {}
        }
        Ok(())
    }

    fn take_camera_matrix(&mut self, key: &'a str, mut numbers: Vec<f64>) -> Result<()> {
        // Kalibr's form.
        if numbers.len() == 4 {
            return self.set_each(&["fx", "fy", "cx", "cy"], key, &numbers);
        }
        // MATLAB and Open3D store it by columns.
        if [numbers[1], numbers[2], numbers[5]] == [0.0; 3] {
            numbers = (0..9).map(|at| numbers[at % 3 * 3 + at / 3]).collect();
        }
        check_camera_matrix(key, &numbers)?;
        let parts = [0, 1, 2, 4, 5].map(|at| numbers[at]);
        self.set_each(&["fx", "skew", "cx", "fy", "cy"], key, &parts)
    }

    fn take_distortion(
        &mut self,
        key: &'a str,
        numbers: &[f64],
        model: Option<Model>,
    ) -> Result<()> {
        let count = numbers.len();
        self.vector_length = Some(count);
        if model != Some(Model::Fisheye) {
            return self.set_each(COEFFICIENTS, key, numbers);
        }
        ensure!(
            numbers.iter().skip(4).all(|&number| number == 0.0),
            "{key} has {count} coefficients, but the fisheye model has 4"
        );
        self.set_each(&FISHEYE_COEFFICIENTS, key, numbers)
    }

    /// Looks at the entries that gave no number.
    fn check_what_is_left(&self, entries: &[Entry<'_>], model: Option<Model>) -> Result<()> {
        let usual = if model == Some(Model::Fisheye) {
            &FISHEYE_COEFFICIENTS
        } else {
            USUAL_COEFFICIENTS
        };
        let is_complete =
            self.vector_length.is_some() || usual.iter().all(|name| self.parts.contains_key(name));
        for &Entry {
            key, role, value, ..
        } in entries
        {
            ensure!(
                role != Role::Unknown || (is_complete && !may_change_the_model(key, value)),
                "unknown key {key:?}, which may be part of the model; remove it, or name it as in \
                 camera_matrix, distortion_coefficients, fx or k1"
            );
            ensure!(
                role != Role::Balance || self.parts.contains_key("the projection"),
                "zerun cannot apply {key}; give the matrix that it leads to as new_camera_matrix, or remove it"
            );
        }
        Ok(())
    }

    fn check_size(&self, [width, height]: [usize; 2]) -> Result<()> {
        for (name, pixels) in [("width", width), ("height", height)] {
            if let Some(side) = self.number(name).filter(|&side| side != pixels as f64) {
                bail!("{name} is {side}, but the picture is {width} x {height}; {RESCALE}");
            }
        }
        Ok(())
    }

    fn lens(&self, model: Option<Model>) -> Result<Lens> {
        let value = |name| self.number(name).unwrap_or(0.0);
        let mut pinholes_own = COEFFICIENTS
            .iter()
            .filter(|name| !FISHEYE_COEFFICIENTS.contains(name));
        if model == Some(Model::Fisheye) {
            if let Some(name) = pinholes_own.find(|name| value(name) != 0.0) {
                bail!(
                    "{name} is {}, but the fisheye model has only k1 to k4",
                    value(name)
                );
            }
            return Ok(Lens::Fisheye(FISHEYE_COEFFICIENTS.map(value)));
        }
        let ends_at_k4 =
            self.number("k4").is_some() && !pinholes_own.any(|name| self.parts.contains_key(name));
        ensure!(
            model.is_some() || !(ends_at_k4 || self.vector_length == Some(4)),
            "its coefficients suit both a fisheye and a pinhole: which model is meant? \
             Give --lens fisheye or --lens pinhole, or add the key \"model\""
        );
        Ok(Lens::pinhole(array::from_fn(|at| value(COEFFICIENTS[at]))))
    }
}

const RESCALE: &str =
    "scale or shift the camera matrices to suit the picture, and correct or remove that key";

fn check_camera_matrix(key: &str, numbers: &[f64]) -> Result<()> {
    let is_off = |(at, expected): (usize, f64)| (numbers[at] - expected).abs() > 1e-9;
    ensure!(
        numbers[0] > 0.0
            && numbers[4] > 0.0
            && ![(3, 0.0), (6, 0.0), (7, 0.0), (8, 1.0)]
                .into_iter()
                .any(is_off),
        "{key} is {numbers:?}, but must have the rows (fx, skew, cx), (0, fy, cy) and (0, 0, 1), \
         with fx and fy above 0"
    );
    Ok(())
}

/// ROS's region is the part of the sensor that was read. OpenCV's, a list, only marks good pixels.
fn check_region(entry: &Entry<'_>, [width, height]: [usize; 2]) -> Result<()> {
    let part = |key| Some(*entry.value.get(key)?.numbers().ok()?.first()?);
    let region = ["x_offset", "y_offset", "width", "height"].map(|key| part(key).unwrap_or(0.0));
    let is_ros = part("x_offset").is_some();
    ensure!(
        !is_ros || region == [0.0; 4] || region == [0.0, 0.0, width as f64, height as f64],
        "{} is {region:?}, but zerun takes only the whole sensor; {RESCALE}",
        entry.key
    );
    Ok(())
}
