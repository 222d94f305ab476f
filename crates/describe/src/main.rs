//! Prints the calls, types, codes and surfaces of the library as JSON. It is no part of the published package.

fn main() {
    println!("{}", agent_connector::json::describe());
}
