context:
  version: ${{ env.get("PIXI_PROJECT_VERSION") }}

package:
  name: conetrack
  version: ${{ version }}

source:
  path: ..

build:
  number: ${{ env.get("CONETRACK_BUILD_NUMBER") | int }}
  script:
    env:
      CCACHE_DIR: ${{ env.get("HOME") }}/.cache/conetrack-build/ccache
    content:
      - cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=OFF -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
        -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCUDAToolkit_ROOT="$PREFIX" -DPython_EXECUTABLE="$PYTHON"
      - cmake --build build --parallel "$CPU_COUNT"
      - cmake --install build --strip

requirements:
  build:
    - gcc_linux-64 15.*
    - gxx_linux-64 15.*
    - sysroot_linux-64 2.28.*
    - ccache
    - cmake 4.*
    - ninja
  host:
    - cli11 2.7.*
    - cuda-crt-dev_linux-64
    - cuda-cudart-dev
    - cuda-driver-dev
    - cuda-nvcc-tools
    - cuda-nvrtc-dev
    - cuda-version 13.0.*
    - eigen 5.0.*
    - ffmpeg 9.* lgpl*
    - fftw 3.3.*
    - fmt 12.1.*
    - icu
    - indicators 2.3.*
    - libcufft-dev
    - libhwy 1.4.*
    - libitk-devel 5.4.*
    - libpng 1.6.*
    - libtiff 4.7.*
    - nanobind 2.12.*
    - nlohmann_json 3.12.*
    - openmpi 5.0.*
    - pugixml 1.15.*
    - python 3.12.*
    - qt6-main 6.*
    - tbb-devel 2023.*
    - vtk 9.7.*
    - xxhash 0.8.*
    - zlib 1.3.*
  run:
    - cuda-version 13.0.*
    - ffmpeg * lgpl*
    - libopengl
    - numpy >=2
    - python
    # The C++ headers include these.
    - eigen 5.0.*
    - nlohmann_json 3.12.*
    - tbb-devel 2023.*
  ignore_run_exports:
    by_name:
      - cuda-cudart

tests:
  - script:
      - conetrack simulate -o scan --views 60 --panel 64,48 --pitch 6
      - conetrack recon scan -o volume.nii
      - python -c "import conetrack; print(conetrack.reconstruct('scan').grid)"
      - QT_QPA_PLATFORM=offscreen conetrack-gui --version

about:
  summary: Cone-beam CT reconstruction and lung tumour tracking. Research software, not a medical device.
