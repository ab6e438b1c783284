# shellcheck shell=bash
# shellcheck disable=SC2154 # scripts/libraries sets the variables.
# How scripts/libraries builds each library.

# Copies the libraries that are needed only as headers, which are the same for every platform.
build_headers() {
  local name
  for name in CL CLI clblast_c.h fast_float nlohmann protozero simde utf8cpp xbyak xxhash.h; do
    rm -rf "${prefix:?}/include/$name"
    cp -RL "/usr/include/$name" "$prefix/include"
  done
  cp -RL /usr/share/cmake/{CLI11,nlohmann_json} "$prefix/share/cmake"
  for name in opencl-c-headers nlohmann-json3-dev lib{cli11,clblast,fast-float,protozero,utfcpp,xbyak,xxhash}-dev; do
    keep_licence "/usr/share/doc/$name/copyright" "${name%-dev}"
  done
}

# Boost is large, so it is linked to instead of copied.
build_boost() {
  ln -sfn /usr/include/boost "$prefix/include/boost"
  keep_licence <(cat /usr/share/doc/libboost1.*-dev/copyright) boost
}

build_zlib() {
  unpack zlib
  CC=$compiler AR=${tools}ar RANLIB=${tools}ranlib CFLAGS='-O2 -fPIC' ./configure --static --uname=linux --prefix="$prefix"
  make -j "$(nproc)" install
  keep_licence debian/copyright zlib
}

build_fmt() {
  unpack fmtlib
  with_cmake -DFMT_DOC=OFF -DFMT_TEST=OFF
  keep_licence debian/copyright fmt
}

build_pcre2() {
  unpack pcre2
  with_cmake -DPCRE2_BUILD_PCRE2GREP=OFF -DPCRE2_BUILD_TESTS=OFF
  keep_licence debian/copyright pcre2
}

build_utf8proc() {
  unpack utf8proc
  with_cmake
  keep_licence debian/copyright utf8proc
}

build_kissfft() {
  unpack kissfft
  with_cmake -DCMAKE_INSTALL_INCLUDEDIR=include -DKISSFFT_STATIC=ON -DKISSFFT_TEST=OFF -DKISSFFT_TOOLS=OFF
  keep_licence debian/copyright kissfft
}

# Without the optional compression methods and ciphers, which no file that fluister reads uses.
build_libzip() {
  unpack libzip trixie
  with_cmake -DENABLE_{BZIP2,LZMA,ZSTD,OPENSSL,GNUTLS,MBEDTLS,COMMONCRYPTO,WINDOWS_CRYPTO}=OFF \
    -DBUILD_{TOOLS,REGRESS,OSSFUZZ,EXAMPLES,DOC}=OFF
  keep_licence debian/copyright libzip
}

build_pugixml() {
  unpack pugixml
  with_cmake
  keep_licence debian/copyright pugixml
}

# The build machine's tools first join the sources into one file.
build_sqlite() {
  unpack sqlite3
  ./configure --disable-tcl
  make sqlite3.c
  local level=-O2
  [[ $platform != windows-check ]] || level=-O0
  "$compiler" "$level" -fPIC -DSQLITE_OMIT_LOAD_EXTENSION -c sqlite3.c
  "${tools}ar" rcs "$prefix/lib/libsqlite3.a" sqlite3.o
  cp sqlite3.h "$prefix/include"
  keep_licence debian/copyright sqlite
}

# googletest and httplib are built only for the tests.
build_googletest() {
  unpack googletest
  with_cmake -DCMAKE_CXX_FLAGS_RELEASE=-O0
}

build_httplib() {
  unpack cpp-httplib
  cp httplib.h "$prefix/include"
}

# OpenSSL is built not to load the system's configuration file, which may be written for another version.
build_openssl() {
  unpack openssl
  CC=$compiler AR=${tools}ar RANLIB=${tools}ranlib ./Configure "linux-$processor" --prefix="$prefix" --libdir=lib \
    --openssldir=/etc/ssl -O1 no-{shared,dso,module,engine,legacy,autoload-config,tests,comp,cms,ct,cmp,ts,srp,dtls}
  make -j "$(nproc)" build_libs
  make install_dev
  keep_licence debian/copyright openssl
}

# On Windows, Schannel uses the system's certificate store. Elsewhere, fluister finds the CA bundle at run time.
build_curl() {
  unpack curl
  local tls=(-DCURL_USE_OPENSSL=ON -DCURL_CA_BUNDLE=none -DCURL_CA_PATH=none)
  [[ $platform != windows* ]] || tls=(-DCURL_USE_SCHANNEL=ON -DENABLE_UNICODE=ON)
  with_cmake "${tls[@]}" -DBUILD_CURL_EXE=OFF -DBUILD_TESTING=OFF -DHTTP_ONLY=ON -DCURL_USE_LIBSSH2=OFF \
    -DCURL_USE_LIBPSL=OFF -DUSE_LIBIDN2=OFF -DCURL_ZLIB=OFF
  keep_licence debian/copyright curl
}

# Enables every demuxer and every audio decoder, but nothing that is under the GPL. Uses Debian 13's version, because
# FFmpeg decodes xHE-AAC only from 7.1 on.
build_ffmpeg() {
  unpack ffmpeg trixie
  local decoders parts
  decoders=$(sed -n '/audio codecs/,/subtitles/s/^extern.* ff_\(.*\)_decoder;/\1/p' libavcodec/allcodecs.c | paste -sd,)
  parts=(--enable-protocol=file --enable-demuxers --enable-muxer=wav --enable-parsers --enable-decoder="$decoders")
  [[ $platform != windows-check ]] || parts=(--disable-asm --optflags=-O0)
  ./configure --prefix="$prefix" --target-os="$system" --arch="$processor" --cross-prefix="$tools" --cc="$compiler" \
    --pkg-config=false --enable-pic --disable-{autodetect,everything,programs,doc,debug,network,avdevice,avfilter,swscale} \
    "${parts[@]}"
  grep 'FFMPEG_LICENSE "LGPL version 2.1 or later"' config.h
  make -j "$(nproc)" install
  keep_licence <(cat LICENSE.md COPYING.LGPLv2.1) ffmpeg
}

# Single precision only. OpenBLAS gets no threads of its own, because fluister's threads call it concurrently.
build_openblas() {
  unpack openblas
  local options=("CC=$compiler" HOSTCC=gcc "CROSS_SUFFIX=$tools" CROSS=1 BINARY=64 TARGET=PRESCOTT DYNAMIC_ARCH=1
    'DYNAMIC_LIST=NEHALEM HASWELL SKYLAKEX ZEN' BUILD_SINGLE=1 ONLY_CBLAS=1 NO_SHARED=1 USE_THREAD=0 USE_LOCKING=1
    NUM_THREADS=256 "PREFIX=$prefix")
  [[ $platform != windows ]] || options+=('COMMON_OPT=-O2 -Wa,-muse-unaligned-vector-move')
  make -j "$(nproc)" "${options[@]}" libs
  make "${options[@]}" install
  keep_licence debian/copyright openblas
}

# Uses Debian 13's version, which supports newer GPUs. oneDNN JIT-compiles its hot code, so -O1 is enough.
build_onednn() {
  unpack onednn trixie
  # Debian's version requires spdlog, which is used only by an option that is turned off here.
  sed -i /spdlog/d src/CMakeLists.txt
  # OpenCL.dll comes with a GPU's driver, so it may be missing and is delay-loaded.
  {
    echo EXPORTS
    grep -oP '^cl\w+(?=\()' "$prefix/include/CL/cl.h" | sort -u
  } >opencl.def
  "${tools}dlltool" --input-def opencl.def --dllname OpenCL.dll --output-delaylib "$prefix/lib/libOpenCL.a"
  with_cmake -DCMAKE_CXX_FLAGS_RELEASE='-O1 -DNDEBUG -Wa,-mbig-obj' -DONEDNN_ARCH_OPT_FLAGS= -DONEDNN_LIBRARY_TYPE=STATIC \
    -DCMAKE_PROJECT_INCLUDE="$repository/cmake/onednn_subset.cmake" "${onednn_options[@]}" \
    -DONEDNN_ENABLE_PRIMITIVE_GPU_ISA='GEN9;GEN11;XELP;XEHPG;XE2;XE3'
  keep_licence <(cat LICENSE THIRD-PARTY-PROGRAMS) onednn
}
