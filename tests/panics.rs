//! This test has a process of its own, since it replaces the hook that reports every panic.

use agent_connector::{Code, json};

#[test]
fn a_panic_in_any_thread_becomes_an_error_with_its_file_and_line() {
    let line = line!() + 1;
    let helper = || -> u8 { panic!("out of rope") };
    let result =
        json::catch_panic(|| Ok(std::thread::spawn(helper).join().unwrap_or_else(|it| std::panic::resume_unwind(it))));
    drop(std::panic::take_hook());
    let error = result.unwrap_err();
    assert_eq!(error.code(), Code::Internal);
    assert_eq!(
        error.to_string(),
        format!("A bug in agent-connector at {}:{line}, please report it: out of rope", file!())
    );
}
