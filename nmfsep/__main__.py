from nmfsep.cli import main

raise SystemExit(main())
