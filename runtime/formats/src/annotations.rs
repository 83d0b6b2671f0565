//! What a file says of its array in words.

use std::collections::BTreeMap;

#[derive(Clone, Debug, Default)]
pub(crate) struct Annotations {
    /// OME's name for the image.
    pub image_name: Option<String>,
    /// Free text about the acquisition.
    pub description: Option<String>,
    /// ImageJ's label of each plane, in the order time, z, channel.
    pub plane_labels: Vec<String>,
    pub segments: Vec<Segment>,
    /// NRRD's `key:=value` lines, but for those of segments.
    pub pairs: Vec<(String, String)>,
    /// NRRD's basis of the components of vectors, as written.
    pub measurement_frame: Option<String>,
    /// NIfTI's code for what the world is aligned to, or 0.
    pub nifti_alignment: i16,
    /// Camera, time, place and author.
    pub exif: Vec<exif::Field>,
    /// What the file has and zerun does not carry.
    pub unread: Vec<&'static str>,
}

/// One object of a 3D Slicer segmentation: its `SegmentN_KEY:=value` lines, by key.
#[derive(Clone, Debug, Default)]
pub(crate) struct Segment(pub BTreeMap<String, String>);

impl Segment {
    /// Files that give each segment a layer state no id.
    pub fn id(&self) -> Option<u32> {
        self.0
            .get("LabelValue")
            .map_or(Some(1), |id| id.trim().parse().ok())
    }

    pub fn name(&self) -> Option<&str> {
        self.0.get("Name").map(String::as_str)
    }
}

impl Annotations {
    /// Takes NRRD's `key:=value` lines.
    pub fn set_pairs(&mut self, pairs: &[(String, String)]) {
        let mut segments: BTreeMap<u32, Segment> = BTreeMap::new();
        for (key, value) in pairs {
            let parts = key
                .strip_prefix("Segment")
                .and_then(|it| it.split_once('_'));
            match parts.and_then(|(number, key)| Some((number.parse().ok()?, key))) {
                Some((number, key)) => {
                    let Segment(fields) = segments.entry(number).or_default();
                    fields.insert(key.to_owned(), value.clone());
                }
                None => self.pairs.push((key.clone(), value.clone())),
            }
        }
        self.segments = segments.into_values().collect();
    }

    /// NRRD's `key:=value` lines, with the segments numbered from 0.
    pub fn all_pairs(&self) -> impl Iterator<Item = (String, &String)> {
        let segments = self.segments.iter().enumerate().flat_map(|(number, it)| {
            let fields = it.0.iter();
            fields.map(move |(key, value)| (format!("Segment{number}_{key}"), value))
        });
        segments.chain(self.pairs.iter().map(|(key, value)| (key.clone(), value)))
    }

    /// Drops or widens what names voxels, once they have moved to a grid of `extent`.
    pub fn forget_grid(&mut self, extent: [usize; 3]) {
        let whole = extent.map(|side| format!("0 {}", side - 1)).join(" ");
        for Segment(fields) in &mut self.segments {
            fields
                .entry("Extent".into())
                .and_modify(|it| it.clone_from(&whole));
        }
        let on_grid = [
            "Segmentation_ReferenceImageExtentOffset",
            "Segmentation_ConversionParameters",
        ];
        // ITK copies a NIfTI header's transforms into such pairs.
        let transforms = [
            "qto_xyz",
            "qoffset_",
            "quatern_",
            "srow_",
            "pixdim[",
            "dim[",
            "ITK_original_",
        ];
        self.pairs.retain(|(key, _)| {
            !on_grid
                .iter()
                .chain(&transforms)
                .any(|start| key.starts_with(start))
        });
    }
}
