//! What the keys of a camera file mean. `docs/cameras.md` lists them.

use super::Model;
use super::tree::Node;

/// The numbers that may stand alone. The coefficients come first, in OpenCV's order.
#[rustfmt::skip]
pub const NUMBERS: [&str; 20] = [
    "k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6", "s1", "s2", "s3", "s4", "tauX", "tauY",
    "fx", "fy", "cx", "cy", "width", "height",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// One of [`NUMBERS`].
    Number(&'static str),
    CameraMatrix,
    Distortion,
    Rectification,
    /// The camera matrix of the output.
    Projection,
    /// Its presence makes `R` a pose.
    Translation,
    /// Width and height.
    Size,
    /// Height, width and perhaps channels.
    Shape,
    Model,
    /// It overrides a model of "pinhole", which then only means the projection.
    DistortionModel,
    IsFisheye,
    Binning,
    RegionOfInterest,
    /// It chose the projection.
    Balance,
    /// It is known not to matter.
    Remark,
    Unknown,
}

/// Names as [`plain`] gives them.
#[rustfmt::skip]
const NAMES: &[(Role, &str)] = &[
    (Role::Number("tauX"), "taux"),
    (Role::Number("tauY"), "tauy"),
    (Role::Number("width"), "width imagewidth imgwidth"),
    (Role::Number("height"), "height imageheight imgheight"),
    (Role::CameraMatrix, "k m mtx matrix cameramatrix cameramtx cameramat cammatrix cammtx cammat \
        intrinsic intrinsics intrinsicmatrix cameraintrinsics calibrationmatrix"),
    (Role::Distortion, "d dist distortion coeffs distcoef distcoefs distcoeff distcoeffs distcoefficients \
        distortioncoeff distortioncoeffs distortioncoefficient distortioncoefficients distortionparameters"),
    (Role::Rectification, "r rect rrect rectification rectificationmatrix"),
    (Role::Projection, "p prect projection projmatrix projectionmatrix newk knew newmtx newcameramtx \
        newcameramatrix optimalcameramatrix"),
    (Role::Translation, "t trans translation translationvector tvec"),
    (Role::Size, "size dim imagesize imgsize resolution cameraresolution"),
    (Role::Shape, "shape imageshape imgshape"),
    (Role::Model, "model cameramodel lensmodel"),
    (Role::DistortionModel, "distortionmodel distmodel distortiontype"),
    (Role::IsFisheye, "fisheye fisheyemodel isfisheye usefisheye"),
    (Role::Binning, "binningx binningy"),
    (Role::RegionOfInterest, "roi validroi"),
    (Role::Balance, "alpha balance"),
    (Role::Remark, "rms rmse rmserr ret retval flags rvec rvecs tvecs e f q header name cameraname date note notes \
        description serial nframes nrofframes aspectratio fixaspectratio imagepoints imgpoints \
        objectpoints objpoints gridpoints"),
];

/// A name that contains one of these is a remark.
const REMARK_PARTS: &str =
    "error reproj stddev deviation board square marker extrinsic time comment distance";

/// An unknown name that contains one of these may change the model.
const MODEL_PARTS: &str = "dist coef model fisheye proj rectif intrinsic principal skew tilt prism radial \
    tangent binning homograph crop scale zoom";
/// So may these, which are parameters of other models.
const FOREIGN_PARAMETERS: &str = "xi omega beta lambda tx ty";

const PINHOLE_MODELS: &str = "pinhole plumbbob rationalpolynomial rational radtan radialtangential brown \
    brownconrady opencv fullopencv perspective standard none";
const FISHEYE_MODELS: &str =
    "fisheye equidistant equi opencvfisheye kannalabrandt kannalabrandt4 kannalabrandt8 kb4";
/// A text that contains one of these may name a model that is not the pinhole.
const OTHER_MODEL_PARTS: &str =
    "fisheye equidist equisolid kannala omni scaramuzza stereographic doublesphere";

/// A name without its case, and without what separates its words.
pub fn plain(name: &str) -> String {
    let kept = name.chars().filter(|c| !matches!(c, '_' | '-' | ' '));
    kept.flat_map(char::to_lowercase).collect()
}

fn is_among(name: &str, words: &str) -> bool {
    words.split(' ').any(|word| word == name)
}

fn contains_any(name: &str, words: &str) -> bool {
    words.split(' ').any(|word| name.contains(word))
}

fn role_of_name(name: &str) -> Option<Role> {
    NAMES
        .iter()
        .find(|(_, names)| is_among(name, names))
        .map(|&(role, _)| role)
}

pub fn model_named(text: &str) -> Option<Model> {
    let models = [
        (Model::Pinhole, PINHOLE_MODELS),
        (Model::Fisheye, FISHEYE_MODELS),
    ];
    models
        .into_iter()
        .find(|(_, names)| is_among(&plain(text), names))
        .map(|(model, _)| model)
}

/// The camera of a stereo pair that a plain word stands for.
pub fn side_named(word: &str) -> Option<&'static str> {
    SIDES
        .iter()
        .find(|(_, words)| is_among(word, words))
        .map(|&(side, _)| side)
}

const SIDES: [(&str, &str); 2] = [("left", "left l 1"), ("right", "right r 2")];

/// The role of a key, and the camera of a stereo pair that it names.
///
/// The case of a lone number matters, since `K1` and `P1` are other tools' names, in other orders.
pub fn role_of(key: &str, value: &Node) -> (Role, Option<&'static str>) {
    let name = plain(key);
    let is_array = value.numbers().is_ok_and(|numbers| numbers.len() > 2);
    if let Some(number) = NUMBERS.into_iter().find(|&it| it == key && !is_array) {
        return (Role::Number(number), None);
    }
    if let Some(role) = role_of_name(&name) {
        return (role, None);
    }
    if let Some((role, side)) = role_on_side(&name).filter(|_| is_array) {
        return (role, Some(side));
    }
    if contains_any(&name, REMARK_PARTS) {
        return (Role::Remark, None);
    }
    match value.text().and_then(model_named) {
        Some(Model::Fisheye) => (Role::Model, None),
        _ => (Role::Unknown, None),
    }
}

/// For names such as `M1`, `distR` and `left_camera_matrix`.
fn role_on_side(name: &str) -> Option<(Role, &'static str)> {
    SIDES.into_iter().find_map(|(side, words)| {
        let rests = words
            .split(' ')
            .flat_map(|word| [name.strip_suffix(word), name.strip_prefix(word)]);
        Some((rests.flatten().find_map(role_of_name)?, side))
    })
}

/// Whether an unknown key may bear on the model, by its name or by its value.
pub fn may_change_the_model(key: &str, value: &Node) -> bool {
    let name = plain(key);
    let numbers = value.numbers().unwrap_or_default();
    let is_coefficient = matches!(
        name.as_bytes(),
        [b'k' | b'p' | b's' | b'd' | b'a' | b'b', b'0'..=b'9', ..]
    );
    let is_named_so = is_coefficient
        || NUMBERS.contains(&name.as_str())
        || is_among(&name, FOREIGN_PARAMETERS)
        || contains_any(&name, MODEL_PARTS);
    let is_zero = !numbers.is_empty() && numbers.iter().all(|&number| number == 0.0);
    let is_matrix = matches!(
        numbers[..],
        [_, _, _, _, _, _, _, _, 1.0] | [_, _, _, _, _, _, _, _, 0.0, 0.0, 1.0, _]
    );
    let names_a_model = value
        .text()
        .is_some_and(|text| contains_any(&plain(text), OTHER_MODEL_PARTS));
    let matters_within = |(key, value): &(String, Node)| match role_of(key, value).0 {
        Role::Unknown => may_change_the_model(key, value),
        role => role.describes_the_lens(),
    };
    (is_named_so && !is_zero)
        || is_matrix
        || names_a_model
        || value.members().iter().any(matters_within)
}

impl Role {
    pub fn describes_the_lens(self) -> bool {
        use Role::*;
        !matches!(
            self,
            Number("width" | "height")
                | Size
                | Shape
                | Translation
                | RegionOfInterest
                | Remark
                | Unknown
        )
    }

    /// Whether every camera has a key of this role.
    pub fn is_focal(self) -> bool {
        matches!(self, Self::CameraMatrix | Self::Number("fx"))
    }
}
