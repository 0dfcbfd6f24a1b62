name: build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          # The last is the default. The script finds the other through JAVA_HOME_25_*.
          java-version: |
            25
            17
          cache: maven
      - run: .ci/run

  macos-and-windows:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
        java: [17, 25]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: ${{ matrix.java }}
          cache: maven
      - if: runner.os == 'macOS'
        run: brew install redis
      - run: mvn -B -ntp -Dquick --fail-at-end verify

  freebsd:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: vmactions/freebsd-vm@v1
        with:
          usesh: true
          copyback: false
          prepare: pkg install -y openjdk17 maven redis
          run: JAVA_HOME=/usr/local/openjdk17 mvn -B -ntp -Dquick --fail-at-end verify

  illumos:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      # Maven is pure Java, so the host's copy travels into the guest with the checkout.
      - run: cp -RL "$(dirname "$(readlink -f "$(command -v mvn)")")/.." .maven
      - uses: vmactions/omnios-vm@v1
        with:
          usesh: true
          copyback: false
          prepare: pkg install runtime/java/openjdk17
          run: JAVA_HOME=/usr/jdk/instances/openjdk17.0 bash .maven/bin/mvn -B -ntp -Dquick --fail-at-end verify
