{smcl}
{* *! version 3.0.0  02jan2027}{...}
{vieweralsosee "bbandits" "help bbandits"}{...}
{vieweralsosee "[P] python" "help python"}{...}
{viewerjumpto "Syntax" "bbandits_setup##syntax"}{...}
{viewerjumpto "Description" "bbandits_setup##description"}{...}
{viewerjumpto "Options" "bbandits_setup##options"}{...}
{viewerjumpto "Remarks" "bbandits_setup##remarks"}{...}
{viewerjumpto "Examples" "bbandits_setup##examples"}{...}
{viewerjumpto "Stored results" "bbandits_setup##results"}{...}
{title:Title}

{phang}
{bf:bbandits_setup} {hline 2} Install or update the Python half of bbandits


{marker syntax}{...}
{title:Syntax}

{p 8 17 2}
{cmd:bbandits_setup} [{it:source}] [{cmd:,} {opt check}]

{pstd}
{it:source} is the folder of a clone of bbandits, or its git URL. By default it is the place from which
{helpb net:net install} read the ado files.


{marker description}{...}
{title:Description}

{pstd}
The bbandits commands do their work in Python. {cmd:bbandits_setup} installs what they need in a private
folder under your {help sysdir:PLUS} directory. Type it once after {cmd:net install}, and again whenever you
update the ado files or give Stata another Python.

{pstd}
It reuses the libraries that Stata's Python already has, and downloads those that are missing, too old or
broken. It never changes your other Python packages. If it fails, whatever worked before still works.


{marker options}{...}
{title:Options}

{phang}
{opt check} installs nothing. It reports which Python, which version of bbandits and which libraries
Stata finds, and what to type if something is missing.


{marker remarks}{...}
{title:Remarks}

{pstd}
{bf:Choosing a Python.} Stata needs Python 3.10 or later. Stata 16 has trouble with recent versions, so give it
3.10 or 3.11. {helpb python:python query} names the one in use. To choose another, restart Stata, and type
{cmd:python set exec} {it:path}{cmd:, permanently} before any command that uses Python.

{pstd}
{bf:Stopping a long job.} A command that will take minutes says so as it starts. In Stata 16, 17 and 18.0,
Python probably does not notice Break, so try a small {opt n()} first.

{pstd}
{bf:Removing it.} Type {cmd:ado uninstall bbandits}, and delete the folder {cmd:bbandits-python} in your PLUS directory.


{marker examples}{...}
{title:Examples}

{pstd}Install the Python half{p_end}
{phang2}. {stata "bbandits_setup"}{p_end}

{pstd}In a do-file that others will run, install it only where it is missing{p_end}
{phang2}. {stata "bbandits_setup, check"}{p_end}
{phang2}{cmd:. if !r(ready) bbandits_setup}{p_end}

{pstd}Copy a whole study and the certification do-file to the current folder, and check every command{p_end}
{phang2}{cmd:. net get bbandits, from(}{it:folder or URL}{cmd:)}{p_end}
{phang2}{cmd:. do certify}{p_end}


{marker results}{...}
{title:Stored results}

{synoptset 15 tabbed}{...}
{p2col 5 15 19 2: Scalars}{p_end}
{synopt:{cmd:r(ready)}}1 if the bbandits commands can run now, and 0 otherwise{p_end}
{p2colreset}{...}
