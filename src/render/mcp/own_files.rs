//! A project's files name no path of one machine, and a host may start a server in any folder. So a server that names
//! the connector's own files starts through the runner, which finds the project and makes those paths absolute.

use std::path::Path;

use crate::connector::Server;
use crate::destination::HandlerStart;
use crate::fs::paths;
use crate::handlers::command::{self, SavedCommand};
use crate::host::Mcp;
use crate::render::RenderInput;

/// Returns the server as it has to be in the host's `file`, or `None` if it is right as it is.
pub fn placed(input: &RenderInput, row: &Mcp, file: &Path, server: &Server) -> Option<Server> {
    let RenderInput { env, items, .. } = input;
    let is_searched = server.names_own_files && env.destination().handler_start == HandlerStart::Search;
    if !is_searched || server.command.is_none() {
        return None;
    }
    let mut server = server.clone();
    if let Some(project) = &row.variables.project {
        let folder = paths::from(&env.project, &command::folder(env, &items.id));
        server.strings_mut().for_each(|text| *text = text.replace(&folder, &format!("{project}/{folder}")));
        return Some(server);
    }
    Some(through_runner(&SavedCommand::new(env, &items.id, file, None, &["exec"]), server))
}

/// Returns a server that starts `runner`, with the working folder and the command of `server` as further arguments.
pub fn through_runner(runner: &SavedCommand, mut server: Server) -> Server {
    let mut argv = runner.argv();
    argv.push(server.cwd.take().unwrap_or_else(|| ".".to_owned()));
    argv.extend(server.command.take());
    argv.append(&mut server.args);
    Server { command: Some(argv.remove(0)), args: argv, ..server }
}
