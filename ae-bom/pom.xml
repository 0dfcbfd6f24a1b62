<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- No parent: importing this would also import the versions that the parent sets for our test tools. -->
  <groupId>org.ae4j</groupId>
  <artifactId>ae-bom</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>

  <name>ae-bom</name>
  <description>One version for all of ae4j's modules.</description>
  <inceptionYear>2027</inceptionYear>

  <licenses>
    <license>
      <name>BSD-3-Clause</name>
      <url>https://spdx.org/licenses/BSD-3-Clause.html</url>
      <distribution>repo</distribution>
    </license>
  </licenses>

  <developers>
    <developer>
      <name>The ae4j contributors</name>
    </developer>
  </developers>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.ae4j</groupId>
        <artifactId>ae-timers</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.ae4j</groupId>
        <artifactId>ae-api</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.ae4j</groupId>
        <artifactId>ae-posix</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.ae4j</groupId>
        <artifactId>ae-evport</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.ae4j</groupId>
        <artifactId>ae-epoll</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.ae4j</groupId>
        <artifactId>ae-kqueue</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.ae4j</groupId>
        <artifactId>ae-select</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.ae4j</groupId>
        <artifactId>ae-nio-fallback</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.ae4j</groupId>
        <artifactId>ae-net</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.ae4j</groupId>
        <artifactId>ae-netty</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.ae4j</groupId>
        <artifactId>ae-testkit</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.4.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-deploy-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
