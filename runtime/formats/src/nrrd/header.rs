//! The text at the start of an NRRD file.

use std::collections::HashMap;
use std::io::{BufRead, Seek};

use super::parse;
use crate::error::{Problem, Result, malformed};

const MAX_BYTES: u64 = 16 << 20;

pub(super) struct Header {
    /// By name in lower case and without spaces, since writers differ in both.
    fields: HashMap<String, String>,
    /// The `key:=value` lines.
    pub pairs: Vec<(String, String)>,
    /// The lines after `data file: LIST`.
    pub listed_files: Vec<String>,
    /// Where attached data starts.
    pub bytes: u64,
}

impl Header {
    pub fn read(reader: &mut (impl BufRead + Seek)) -> Result<Self> {
        let (mut fields, mut pairs, mut listed_files) = (HashMap::new(), Vec::new(), Vec::new());
        let mut listing = false;
        for line in std::io::Read::take(&mut *reader, MAX_BYTES)
            .split(b'\n')
            .skip(1)
        {
            let line = line?;
            let line = String::from_utf8_lossy(line.trim_ascii());
            match line.split_once(':') {
                _ if line.is_empty() => break,
                _ if listing => listed_files.push(line.into_owned()),
                _ if line.starts_with('#') => {}
                Some((name, value)) if !value.starts_with('=') => {
                    let (name, value) = (key(name), value.trim());
                    listing = name == "datafile" && value.split(' ').next() == Some("LIST");
                    if fields.insert(name, value.to_owned()).is_some() {
                        return Err(malformed!("the header repeats the field of '{line:.60}'"));
                    }
                }
                Some((key, value)) => pairs.push((key.to_owned(), value[1..].to_owned())),
                None => {
                    let start: String = line.chars().take(60).collect();
                    return Err(malformed!(
                        "the header line {start:?} is not 'field: value'"
                    ));
                }
            }
        }
        let bytes = reader.stream_position()?;
        if bytes >= MAX_BYTES {
            let what = "its header".into();
            return Err(Problem::Limit {
                what,
                limit: "16 MiB",
            });
        }
        Ok(Self {
            fields,
            pairs,
            listed_files,
            bytes,
        })
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.fields.get(&key(name)).map(String::as_str)
    }

    pub fn required(&self, name: &str) -> Result<&str> {
        self.get(name)
            .ok_or_else(|| malformed!("its header has no '{name}' field"))
    }

    /// A number that is 0 when it is left out.
    pub fn number<T: std::str::FromStr>(&self, name: &str) -> Result<T> {
        parse(name, self.get(name).unwrap_or("0"))
    }

    /// The words of a field that has one for each axis. A vector in brackets is one word.
    pub fn per_axis(&self, name: &str, dimension: usize) -> Result<Option<Vec<&str>>> {
        let Some(mut rest) = self.get(name) else {
            return Ok(None);
        };
        let mut words = Vec::new();
        while !rest.is_empty() {
            let end = if rest.starts_with('(') {
                rest.find(')').map(|bracket| bracket + 1)
            } else {
                rest.find(char::is_whitespace)
            };
            let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
            words.push(word);
            rest = after.trim_start();
        }
        if words.len() != dimension {
            let count = words.len();
            return Err(malformed!(
                "'{name}' has {count} entries, but the dimension is {dimension}"
            ));
        }
        Ok(Some(words))
    }
}

fn key(name: &str) -> String {
    name.to_ascii_lowercase().replace(' ', "")
}
