# What is handed out: the files that the server offers, `cmake --install`, the .deb and the MSI.
include(${CMAKE_CURRENT_LIST_DIR}/embed.cmake)
set(deploy ${PROJECT_SOURCE_DIR}/deploy)
file(GLOB capture_files CONFIGURE_DEPENDS ${deploy}/capture/*)
etwlens_embed_files(http NAME deploy_files BASE ${deploy} FILES ${capture_files} ${deploy}/windows/setup.ps1)

if(WIN32)
    enable_language(RC)
    configure_file(${deploy}/windows/etwlens.rc.in etwlens.rc @ONLY)
    set_source_files_properties(${PROJECT_BINARY_DIR}/etwlens.rc PROPERTIES
        OBJECT_DEPENDS ${deploy}/windows/etwlens.manifest)
    target_sources(etwlens PRIVATE ${PROJECT_BINARY_DIR}/etwlens.rc)
    if(NOT CMAKE_HOST_WIN32)
        add_custom_target(msi DEPENDS etwlens VERBATIM
            COMMAND ${PROJECT_SOURCE_DIR}/scripts/windows/msi.sh $<TARGET_FILE:etwlens> ${PROJECT_VERSION}
                    ${PROJECT_BINARY_DIR}/etwlens.msi)
    endif()
    return()
endif()

include(GNUInstallDirs)
install(TARGETS etwlens)
install(FILES ${deploy}/linux/etwlens.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${capture_files} DESTINATION ${CMAKE_INSTALL_DATADIR}/etwlens/capture)
install(FILES ${deploy}/linux/etwlens.conf ${deploy}/linux/nginx.conf DESTINATION ${CMAKE_INSTALL_DATADIR}/etwlens)
install(FILES ${deploy}/linux/etwlens.service DESTINATION lib/systemd/system)
install(FILES ${deploy}/linux/etwlens.sysusers DESTINATION lib/sysusers.d RENAME etwlens.conf)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The etwlens project" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION "A server and a command that read .etl and PDB files, for AI agents (MCP) and scripts.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, ca-certificates")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${deploy}/linux/debian/postinst ${deploy}/linux/debian/prerm
                                       ${deploy}/linux/debian/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
