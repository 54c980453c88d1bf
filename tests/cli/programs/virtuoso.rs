//! A SPARQL task against a real Virtuoso on loopback. The triples are made up.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use crate::cookbook::from_cookbook;
use crate::requests::GOLD;
use crate::support::*;

const MOST_ROWS: usize = 30;

struct Virtuoso {
    server: Child,
    sql_port: u16,
    http_port: u16,
    _dir: tempfile::TempDir,
}

impl Virtuoso {
    fn start() -> Self {
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [sql_port, http_port] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let dir = tempfile::tempdir().unwrap();
        let settings = format!(
            "[Database]\nDatabaseFile = v.db\n[Parameters]\nServerPort = 127.0.0.1:{sql_port}\nDisableUnixSocket = 1\nNumberOfBuffers = 2000\n\
             [HTTPServer]\nServerPort = 127.0.0.1:{http_port}\nServerRoot = .\nServerThreads = 10\n[SPARQL]\nResultSetMaxRows = {MOST_ROWS}\n"
        );
        std::fs::write(dir.path().join("virtuoso.ini"), settings).unwrap();
        let mut command = Command::new("virtuoso-t");
        command
            .arg("+foreground")
            .current_dir(&dir)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let this = Self {
            server: command.spawn().unwrap(),
            sql_port,
            http_port,
            _dir: dir,
        };
        for port in [sql_port, http_port] {
            wait_until("Virtuoso listens", || {
                TcpStream::connect(("127.0.0.1", port)).is_ok()
            });
        }
        this
    }

    fn add_proteins(&self, gene: &str, numbers: std::ops::Range<usize>) {
        const CORE: &str = "http://purl.uniprot.org/core";
        let mut triples = String::new();
        for number in numbers {
            triples += &format!(
                "<urn:made-up/P{number}> <{CORE}/organism> <http://purl.uniprot.org/taxonomy/9606> ; <{CORE}/encodedBy> <urn:gene/{number}> . \
                 <urn:gene/{number}> <http://www.w3.org/2004/02/skos/core#prefLabel> \"{gene}\" . "
            );
        }
        // The login of a new database.
        let mut isql = Command::new("isql-vt");
        isql.args([&format!("127.0.0.1:{}", self.sql_port), "dba", "dba"]);
        isql.arg(format!(
            "exec=SPARQL INSERT INTO GRAPH <urn:made-up> {{ {triples} }};"
        ));
        let outcome = Outcome::of(&mut isql).exits(0);
        assert!(!outcome.stderr.contains("Error"), "{}", outcome.stderr);
    }
}

impl Drop for Virtuoso {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

#[test]
#[ignore = "needs Virtuoso"]
fn a_sparql_task_makes_gold_shows_drift_and_fails_on_a_result_that_was_cut() {
    let virtuoso = Virtuoso::start();
    let b = from_cookbook(
        "A SPARQL endpoint",
        &["GA", "GB", r#"x" . } UNION { ?protein ?p ?o } #"#],
    );
    b.edit(
        "tasks/t/task.toml",
        "https://sparql.uniprot.org",
        &format!("http://127.0.0.1:{}", virtuoso.http_port),
    );
    b.edit("tasks/t/task.toml", "sparql.uniprot.org", "127.0.0.1");
    b.commit_all();
    let refresh = || Outcome::of(b.command("refresh --json").env_remove("GOLDREF_MIRROR"));

    refresh().fails_with("gave nothing for any row");
    virtuoso.add_proteins("GA", 10..19);
    virtuoso.add_proteins("GB", 20..21);
    refresh().verdict("created").counts([11, 0, 0]);
    assert_eq!(b.rows(GOLD, "protein")[8..], ["P18", "P20", "NA"]);

    virtuoso.add_proteins("GB", 21..22);
    refresh().verdict("accepted").counts([1, 0, 0]);
    virtuoso.add_proteins("GB", 22..27);
    refresh().verdict("review").counts([5, 0, 0]);
    for start in (100..100 + MOST_ROWS).step_by(10) {
        virtuoso.add_proteins("GA", start..start + 10);
    }
    refresh()
        .fails_with("the server cut it at its limit of 30 rows")
        .says("gene=GA");
}
