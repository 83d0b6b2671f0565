//! Chooses by name among the cases of `conformance` and the workloads of `bench`.

use crate::options::WrongCall;

#[derive(clap::Args)]
pub struct Filter {
    /// Run only those whose name, GROUP/NAME, contains one of these
    #[arg(value_name = "FILTER")]
    wanted: Vec<String>,

    /// Leave out those whose name contains this
    #[arg(long, value_name = "FILTER")]
    skip: Vec<String>,

    #[arg(skip)]
    groups: Vec<String>,

    #[arg(skip)]
    chose_any: bool,
}

impl Filter {
    pub fn admits(&mut self, name: &str) -> bool {
        self.groups.extend(name.split('/').next().map(String::from));
        self.groups.dedup();
        let matches = |filters: &[String]| filters.iter().any(|filter| name.contains(filter));
        let admitted = (self.wanted.is_empty() || matches(&self.wanted)) && !matches(&self.skip);
        self.chose_any |= admitted;
        admitted
    }

    /// A filter that left nothing is a mistake, and must not look like success.
    pub fn check_chose_any(&self) -> Result<(), WrongCall> {
        if self.chose_any {
            return Ok(());
        }
        let (filters, groups) = (
            [&self.wanted[..], &self.skip].concat(),
            self.groups.join(", "),
        );
        Err(WrongCall(format!(
            "the filters {filters:?} leave nothing to run; the groups are {groups}"
        )))
    }
}
