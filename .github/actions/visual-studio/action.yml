name: Prepare Visual Studio
description: Gives the later steps the environment of Visual Studio's Native Tools prompt.
runs:
  using: composite
  steps:
    - shell: cmd
      run: |
        set "vswhere=%ProgramFiles(x86)%\Microsoft Visual Studio\Installer\vswhere.exe"
        for /f "usebackq delims=" %%f in (`"%vswhere%" -latest -products * -property installationPath`) do set "studio=%%f"
        call "%studio%\VC\Auxiliary\Build\vcvarsall.bat" %RUNNER_ARCH% || exit /b 1
        set | findstr /b /i "Path= INCLUDE= LIB= LIBPATH= VC VS UCRT Universal Windows" >> "%GITHUB_ENV%"
