# From the ground up. Each links only those before it that it may use.
foreach(folder output intake entries runtime channels queries machine writer durability connectors access pg_catalog
               sessions statements)
  add_subdirectory(${folder})
endforeach()
weir_library(engine USES weir_statements)
