<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.ae4j</groupId>
    <artifactId>ae-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>ae-testkit</artifactId>
  <name>ae-testkit</name>
  <description>The conformance suite for backends, and a simulated backend for testing network code.</description>

  <dependencies>
    <dependency>
      <groupId>org.ae4j</groupId>
      <artifactId>ae-api</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- With the engine, so that the kit is the only test dependency that a backend needs. -->
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>compile</scope>
    </dependency>
  </dependencies>
</project>
