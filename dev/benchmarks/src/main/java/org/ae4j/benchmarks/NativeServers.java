package org.ae4j.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The commands for the peers that are not Java. Each runs as one process with one thread, whose CPU is measured. */
final class NativeServers {
    private NativeServers() {}

    static List<String> command(Lab lab, Server.Spec spec, String address) throws IOException, InterruptedException {
        String port = Server.port(address);
        return switch (spec.contender()) {
            case "C" ->
                spec.kind().equals("short")
                        ? List.of(lab.program("echo-floor"), address, "closing")
                        : List.of(lab.program("echo-floor"), address);
            case "C gathered" -> List.of(lab.program("echo-floor"), address, "gathered");
            case "redis-server" -> redis(lab, port);
            case "nginx" -> nginx(lab, port);
            case "HAProxy splicing" -> haproxy(lab, spec, port, "option splice-request\n  option splice-response");
            case "HAProxy copying" -> haproxy(lab, spec, port, "");
            default -> throw new IllegalArgumentException("no such server: " + spec.contender());
        };
    }

    private static List<String> redis(Lab lab, String port) {
        return List.of(
                "redis-server",
                "--bind",
                "127.0.0.1",
                "--port",
                port,
                "--save",
                "",
                "--appendonly",
                "no",
                "--dir",
                lab.directory());
    }

    private static List<String> nginx(Lab lab, String port) throws IOException {
        String configuration = write(lab, """
                daemon off;
                master_process off;
                pid nginx.pid;
                error_log stderr;
                events { worker_connections 4096; }
                http {
                  access_log off;
                  sendfile on;
                  tcp_nopush on;
                  open_file_cache max=16;
                  keepalive_requests 1000000000;
                  etag off;
                  client_body_temp_path .;
                  fastcgi_temp_path .;
                  proxy_temp_path .;
                  scgi_temp_path .;
                  uwsgi_temp_path .;
                  server { listen 127.0.0.1:%s; root .; }
                }
                """.formatted(port));
        return List.of("nginx", "-e", "stderr", "-p", lab.directory(), "-c", configuration);
    }

    private static List<String> haproxy(Lab lab, Server.Spec spec, String port, String options) throws IOException {
        String configuration =
                write(lab, """
                global
                  nbthread 1
                  maxconn 1000
                  maxpipes 1000
                  tune.bufsize 131072
                  tune.pipesize 262144
                listen proxy
                  mode tcp
                  bind 127.0.0.1:%s
                  server target 127.0.0.1:%s
                  timeout connect 10s
                  timeout client 1m
                  timeout server 1m
                  %s
                """.formatted(port, Server.port(spec.settings().get(0)), options));
        return List.of("haproxy", "-db", "-f", configuration);
    }

    private static String write(Lab lab, String configuration) throws IOException {
        return Files.writeString(Path.of(lab.directory(), "server.conf"), configuration)
                .toString();
    }
}
