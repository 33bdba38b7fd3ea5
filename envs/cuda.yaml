# The jobs' environment under `--sdm conda` where they use a CUDA GPU. Otherwise as cpu.yaml.
channels: [conda-forge]
dependencies:
  - python =3.12
  - pytorch 2.13.* cuda*
  - transformers >=5.17,<6
  - accelerate =1
  - babel =2
  - chardet >=7.4.3,<8
  - jinja2 =3
  - jsonschema =4
  - matplotlib-base =3
  - networkx =3
  - numpy =2
  - pandas =3
  - pooch =1
  - protobuf >=5
  - pyarrow >=18
  - pygraphviz =2
  - pyyaml =6
  - scipy =1
  - seaborn-base =0.13
  - sentencepiece >=0.2
  - tqdm =4
  - pip
  - pip: [clevercsv==0.8.*, python-calamine==0.11.*] # absent from conda-forge, or too old there
