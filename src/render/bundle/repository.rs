//! A definition's `repository` says where users get the bundle, and gives a server its name in the registry.

const GITHUB: &str = "github.com";

pub struct Repository {
    /// The address holds no credentials.
    pub url: String,
    site: String,
    pub owner: String,
    pub name: String,
}

impl Repository {
    /// Takes an https or ssh address of the form site/owner/name. The site may have a port.
    pub fn of(url: &str) -> Option<Repository> {
        let (scheme, place) = url.split_once("://").unwrap_or(("", url));
        let place = place.rsplit('@').next()?;
        let (site, path) = place.split_once(['/', ':']).filter(|(site, _)| site.contains('.'))?;
        // Without a scheme, what follows the colon is the owner, even if that is a number.
        let may_have_port = !scheme.is_empty() && place[site.len()..].starts_with(':');
        let (origin, path) = match path.split_once('/') {
            Some((port, path)) if may_have_port && port.parse::<u16>().is_ok() => {
                // The port for ssh says nothing of the one for https.
                (if scheme == "https" { format!("{site}:{port}") } else { site.to_owned() }, path)
            }
            _ => (site.to_owned(), path),
        };
        let path = path.trim_end_matches(".git");
        let (owner, name) = (path.split_once('/')?.0, path.rsplit_once('/')?.1);
        Some(Repository {
            url: format!("https://{origin}/{path}"),
            site: site.into(),
            owner: owner.into(),
            name: name.into(),
        })
    }

    pub fn is_on_github(&self) -> bool {
        self.site == GITHUB
    }

    /// Returns what hosts take for its address.
    pub fn short(&self) -> String {
        if self.is_on_github() { format!("{}/{}", self.owner, self.name) } else { format!("{}.git", self.url) }
    }

    /// Returns the site's own name: `github`.
    pub fn service(&self) -> &str {
        self.site.rsplit('.').nth(1).unwrap_or(&self.site)
    }

    /// The registry has a namespace for each user of GitHub, and one for each domain.
    pub fn registry_name(&self) -> String {
        let site =
            if self.is_on_github() { "io.github".to_owned() } else { Vec::from_iter(self.site.rsplit('.')).join(".") };
        format!("{site}.{}/{}", self.owner.replace('_', "-"), self.name)
    }
}
