#pragma once

#include "cli/command_line_fixture.h"

namespace fluister {

// Installs the build and then moves it, so that the tests also check that it is relocatable.
class Installed : public CommandLine {
 protected:
  Installed() {
    const Outcome outcome = run("DESTDIR=\"$PWD\" '" FLUISTER_CMAKE "' --install '" FLUISTER_BUILD
                                "' --prefix /first && mv first 'Тест ö'");
    EXPECT_EQ(outcome.exit_code, 0) << outcome.errors;
    prelude = "root=\"$PWD/Тест ö\"; PATH=\"$root/bin:$PATH\"; ";
  }
};

}  // namespace fluister
