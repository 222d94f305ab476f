//! The `[install_link]` table gives the address that adds a server to a host with one click.

use serde::Deserialize;

/// The address may hold `<name>`, `<description>`, and the server's entry as `<base64>` or `<json>`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InstallLink {
    pub url: String,
    /// The entry has the server's name under this key.
    pub name_key: Option<String>,
    /// The entry lists what to ask the user under `inputs`.
    #[serde(default)]
    pub asks: bool,
    /// A web page cannot link to the address, but to this one with the address behind it.
    pub redirect: Option<String>,
    /// An address with `<command>` takes only a local server. This text follows it for each argument.
    pub each_argument: Option<String>,
    /// This text follows such an address for each variable that the user is asked for.
    pub each_variable: Option<String>,
    #[allow(dead_code, reason = "it is there for the reader of a row")]
    pub source: String,
}
