<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.ae4j</groupId>
    <artifactId>ae-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>ae-evport</artifactId>
  <name>ae-evport</name>
  <description>The event ports backend, for illumos.</description>

  <dependencies>
    <dependency>
      <groupId>org.ae4j</groupId>
      <artifactId>ae-posix</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.ae4j</groupId>
      <artifactId>ae-testkit</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.ae4j</groupId>
      <artifactId>ae-posix</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
