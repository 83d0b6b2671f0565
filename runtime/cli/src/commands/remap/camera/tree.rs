//! What a camera file holds, whatever its format.

use anyhow::{Result, bail, ensure};

/// How deeply lists and sections may lie within one another.
const MOST_DEPTH: usize = 64;

#[derive(Clone, Debug)]
pub enum Node {
    /// A word, a truth value, or numbers with white space between them.
    Text(String),
    List(Vec<Node>),
    /// A key may occur twice.
    Section(Vec<(String, Node)>),
    Null,
    /// What no camera is made of, such as "a pickled object".
    Other(&'static str),
}

/// The depth of the members of a node at `depth`.
pub fn deeper(depth: usize) -> Result<usize> {
    ensure!(
        depth < MOST_DEPTH,
        "it exceeds the limit of {MOST_DEPTH} levels of nesting"
    );
    Ok(depth + 1)
}

impl Node {
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.members()
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value)
    }

    pub fn members(&self) -> &[(String, Self)] {
        match self {
            Self::Section(members) => members,
            _ => &[],
        }
    }

    /// A section with `data` is how OpenCV and ROS write a matrix.
    pub fn is_section(&self) -> bool {
        matches!(self, Self::Section(_)) && self.get("data").is_none()
    }

    /// Its text, or that of a list's only item.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Null => Some(""),
            Self::List(items) if items.len() == 1 => items[0].text(),
            _ => None,
        }
    }

    /// All its numbers, row by row. The error follows the key's name.
    pub fn numbers(&self) -> Result<Vec<f64>> {
        let number = |word: &str| match word.parse() {
            Ok(number) if f64::is_finite(number) => Ok(number),
            _ => bail!("has {:?}, which is not a finite number", shortened(word)),
        };
        match self {
            Self::Text(text) => text.split_whitespace().map(number).collect(),
            Self::List(items) => {
                let rows: Result<Vec<_>> = items.iter().map(Self::numbers).collect();
                Ok(rows?.concat())
            }
            Self::Section(_) => match self.get("data") {
                Some(data) => data.numbers(),
                None => bail!("is a section, but must be numbers"),
            },
            Self::Null => bail!("is null, but must be numbers"),
            Self::Other(what) => bail!("is {what}, but must be numbers"),
        }
    }
}

/// As much of a user's text as a message should show.
pub fn shortened(text: &str) -> &str {
    &text[..text.floor_char_boundary(80)]
}
